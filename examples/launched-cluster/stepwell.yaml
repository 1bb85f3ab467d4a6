# Launches a cluster when the first stage needs one, and terminates it however the run ends.
clusters:
  nightly:
    scope: run # or `shared`: one cluster for all runs
    keepOnFailure: 30m # time to look around after a failure
    launch: # a RunJobFlow request; the stack supplies roles and a log bucket
      Name: stepwell-nightly
      ReleaseLabel: emr-7.9.0
      Applications: [{ Name: Spark }]
      Instances:
        InstanceGroups:
          - { InstanceRole: MASTER, InstanceType: m7g.xlarge, InstanceCount: 1 }
          - { InstanceRole: CORE, InstanceType: m7g.xlarge, InstanceCount: 2 }

stages:
  prepare:
    output: cluster # it lives on HDFS, so this stage runs again if the cluster is lost
    shell: seq 1000000 | hdfs dfs -put -f - /tmp/numbers.txt

  count:
    needs: [prepare]
    attempts: 3
    spark:
      app: count.py
      args: [hdfs:///tmp/numbers.txt]

# Three Spark stages: make a day of orders, clean them, and total them by region.
# `npm run example:spark` runs it on a local Spark and checks the result.
params:
  # Where the stages hand over their data: a folder here, s3://… on a cluster.
  lake: null

stages:
  generate:
    per: day
    spark:
      app: jobs/generate.py
      args: ["{{ params.lake }}/raw/{{ ds }}"]

  clean:
    needs: [generate]
    per: day
    # Every job here overwrites its output, so it is safe to repeat.
    attempts: 2
    spark:
      app: jobs/clean.py
      args: ["{{ params.lake }}/raw/{{ ds }}", "{{ params.lake }}/orders/{{ ds }}"]

  report:
    needs: [clean]
    per: day
    env: { DAY: "{{ ds }}" }
    spark:
      app: jobs/report.py
      args: ["{{ params.lake }}/orders/{{ ds }}", "{{ params.lake }}/report/{{ ds }}"]
      conf: { spark.sql.shuffle.partitions: "4" }

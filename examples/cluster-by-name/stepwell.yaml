# Runs on the one active cluster called "analytics", and follows it when it is replaced.
clusters:
  main: { name: analytics }

stages:
  pi:
    spark:
      app: /usr/lib/spark/examples/jars/spark-examples.jar # every EMR cluster with Spark has it
      class: org.apache.spark.examples.SparkPi
      args: ["100"]

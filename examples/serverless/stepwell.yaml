# Runs Spark stages as EMR Serverless job runs. Only the cluster's line differs from EMR on EC2.
clusters:
  main:
    serverless:
      applicationId: 00f1abcdexample9
      executionRoleArn: arn:aws:iam::123456789012:role/spark-jobs

stages:
  squares:
    attempts: 2
    timeout: 30m
    spark:
      app: squares.py
      args: ["1000000"]
      conf: { spark.executor.memory: 4g }

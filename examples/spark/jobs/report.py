"""Totals the day's orders by region."""
import os
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

source, target = sys.argv[1:]
spark = SparkSession.builder.appName("report").getOrCreate()
totals = spark.read.parquet(source).groupBy("region").agg(F.count("id").alias("orders"), F.sum("cents").alias("cents"))
totals.withColumn("day", F.lit(os.environ["DAY"])).coalesce(1).write.mode("overwrite").json(target)

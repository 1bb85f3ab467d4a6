import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("count").getOrCreate()
print(spark.read.text(sys.argv[1]).count(), "lines")

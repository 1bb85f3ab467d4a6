import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("squares").getOrCreate()
spark.range(int(sys.argv[1])).selectExpr("sum(id * id) AS total").show()

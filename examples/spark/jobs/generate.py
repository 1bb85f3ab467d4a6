"""Makes 100,000 orders. Every tenth is delivered twice, and every seventh has no amount."""
import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("generate").getOrCreate()
orders = spark.range(100_000).selectExpr(
    "id",
    "element_at(array('eu', ' US', 'Asia '), cast(id % 3 + 1 as int)) as region",
    "if(id % 7 = 0, null, id * 37 % 5000) as cents",
)
orders.union(orders.where("id % 10 = 0")).write.mode("overwrite").json(sys.argv[1])

"""Spark with real executor processes, on loopback."""

from pyspark.sql import SparkSession


def local_cluster(executor_count: int) -> SparkSession:
    """Each executor has one core and 1 GB."""
    settings = {
        "spark.executor.memory": "1g",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.shuffle.partitions": "8",
    }
    builder = SparkSession.builder.master(f"local-cluster[{executor_count},1,1024]")
    return builder.config(map=settings).getOrCreate()

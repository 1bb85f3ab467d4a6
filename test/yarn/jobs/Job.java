import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;

/** The failures that only a JVM job can have. */
public class Job {
  public static void main(String[] args) throws Exception {
    JavaSparkContext context = new JavaSparkContext();
    switch (args[0]) {
      case "unserializable":
        Object connection = new Object();
        context.parallelize(List.of(1)).map(n -> connection.hashCode()).collect();
        break;
      case "heap":
        List<long[]> kept = new ArrayList<>();
        while (true) kept.add(new long[8 << 20]);
      case "listener":
        context.sc().addSparkListener(new SparkListener() {
          @Override
          public void onJobEnd(SparkListenerJobEnd end) {
            throw new NoClassDefFoundError("com/example/Lineage");
          }
        });
        context.parallelize(List.of(1)).count();
        Thread.sleep(1000);
        throw new IllegalStateException("The totals do not add up");
    }
  }
}

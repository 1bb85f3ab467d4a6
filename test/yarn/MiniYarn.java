import java.io.File;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** A real ResourceManager and NodeManager on loopback, until standard input closes. */
public class MiniYarn {
  public static void main(String[] args) throws Exception {
    PrintStream signal = System.out;
    System.setOut(System.err);

    Configuration conf = new YarnConfiguration();
    conf.set("yarn.resourcemanager.bind-host", "127.0.0.1");
    conf.set("yarn.scheduler.minimum-allocation-mb", "256");
    conf.set("yarn.scheduler.maximum-allocation-mb", "4096");
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.set("yarn.scheduler.capacity.root.default.capacity", "100");
    conf.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    conf.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200");
    MiniYARNCluster cluster = new MiniYARNCluster("yarn", 0, 1, 1);
    cluster.init(conf);
    cluster.start();

    Configuration site = new Configuration(false);
    for (String service : List.of("", "scheduler.", "webapp.", "resource-tracker.")) {
      String key = "yarn.resourcemanager." + service + "address";
      site.set(key, cluster.getConfig().get(key));
    }
    for (String service : List.of("", "localizer.", "webapp.")) {
      site.set("yarn.nodemanager." + service + "address", "localhost:0");
    }
    site.set("yarn.nodemanager.hostname", "localhost");
    site.set("yarn.nodemanager.bind-host", "127.0.0.1");
    site.set("yarn.nodemanager.local-dirs", new File("local").getAbsolutePath());
    site.set("yarn.nodemanager.log-dirs", new File("logs").getAbsolutePath());
    site.set("yarn.nodemanager.admin-env", "JAVA_HOME=" + System.getProperty("java.home"));
    site.set("yarn.nodemanager.disk-health-checker.enable", "false");
    site.set("yarn.nodemanager.container-monitor.enabled", "false");
    try (FileOutputStream file = new FileOutputStream(args[0])) {
      site.writeXml(file);
    }
    startNodeManager(args[0]);

    signal.println("ready");
    System.in.read();
    System.exit(0);
  }

  /** In a class loader of its own: Guice allows one web application each, and both APIs are needed. */
  private static void startNodeManager(String site) throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String jar : System.getProperty("java.class.path").split(File.pathSeparator)) {
      jars.add(new File(jar).toURI().toURL());
    }
    ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    loader
        .loadClass("org.apache.hadoop.yarn.server.nodemanager.NodeManager")
        .getMethod("main", String[].class)
        .invoke(null, (Object) new String[] {"-conf", site});
  }
}

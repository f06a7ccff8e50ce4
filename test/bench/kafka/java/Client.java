import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Runs one main class after another in the same JVM, so that no figure includes a start or a cold JIT.
 * Each line of input is a class and its arguments, with tabs between. "done" follows what it printed.
 */
public class Client {
  public static void main(String[] unused) {
    var input = new BufferedReader(new InputStreamReader(System.in));
    try {
      for (String line; (line = input.readLine()) != null; ) {
        var words = line.split("\t");
        var args = Arrays.copyOfRange(words, 1, words.length);
        Class.forName(words[0]).getMethod("main", String[].class).invoke(null, (Object) args);
        System.out.println("done");
      }
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  static KafkaProducer<byte[], byte[]> producer(String bootstrap, Map<String, String> settings) {
    var all = new HashMap<String, Object>(settings);
    all.put("bootstrap.servers", bootstrap);
    return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Reads the arguments from {@code first} on, each as key=value. */
  static Map<String, String> settings(String[] args, int first) {
    var settings = new HashMap<String, String>();
    for (var pair : Arrays.copyOfRange(args, first, args.length)) {
      var parts = pair.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    return settings;
  }
}

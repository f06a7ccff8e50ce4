import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The line protocol of share-driver.ts, for KafkaShareConsumer. */
public class ShareDriver {
  private final ShareConsumer<String, String> consumer;
  private ConsumerRecords<String, String> polled = ConsumerRecords.empty();

  public static void main(String[] args) throws Exception {
    var drivers = new HashMap<String, ShareDriver>();
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      String id = words[0], name = words[2];
      try {
        switch (words[1]) {
          case "subscribe" -> drivers.put(name, new ShareDriver(args[0], words));
          case "poll" -> drivers.get(name).poll(id);
          case "acknowledge" -> drivers.get(name).acknowledge(id, words[3]);
          case "leave" -> drivers.remove(name).consumer.close();
          default -> throw new IllegalArgumentException(line);
        }
        System.out.println(id + " done");
      } catch (Exception error) {
        error.printStackTrace();
        System.out.println(id + " failed " + error);
      }
    }
    System.exit(0);
  }

  private ShareDriver(String bootstrap, String[] words) {
    var config = new HashMap<String, Object>(Map.of("bootstrap.servers", bootstrap, "group.id", words[4]));
    for (var pair : Arrays.copyOfRange(words, 5, words.length)) config.put(pair.split("=")[0], pair.split("=")[1]);
    consumer = new KafkaShareConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of(words[3]));
  }

  private void poll(String id) {
    polled = consumer.poll(Duration.ofMillis(100));
    for (var record : polled) {
      var place = record.partition() + " " + record.offset();
      System.out.println(id + " record " + place + " " + record.deliveryCount().orElseThrow() + " " + record.value());
    }
  }

  private void acknowledge(String id, String type) {
    for (var record : polled) consumer.acknowledge(record, AcknowledgeType.valueOf(type.toUpperCase(Locale.ROOT)));
    var results = consumer.commitSync();
    for (var partition : polled.partitions()) {
      // A partition that the result leaves out was not confirmed.
      var error = "unanswered";
      for (var result : results.entrySet()) {
        if (result.getKey().topicPartition().equals(partition)) error = result.getValue().map(String::valueOf).orElse(null);
      }
      if (error != null) System.out.println(id + " refused " + partition.partition() + " " + error);
    }
  }
}

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.*;

/** The line protocol of line-driver.ts, for the clients that run on a JVM. */
abstract class Driver {
  interface Session {
    default void send(ProducerRecord<String, String> record) {}

    void close() throws Exception;
  }

  private final String bootstrap;

  Driver(String bootstrap) {
    this.bootstrap = bootstrap;
  }

  abstract void createTopic(Map<String, Object> config, String topic, int partitions) throws Exception;

  abstract Session producer(String id, Map<String, Object> config);

  abstract Session member(String id, Map<String, Object> config, String topic);

  void run() throws Exception {
    Map<String, Session> sessions = new HashMap<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      String id = words[0];
      try {
        switch (words[1]) {
          case "create" -> {
            createTopic(Map.of("bootstrap.servers", bootstrap), words[2], Integer.parseInt(words[3]));
            emit(id, "done");
          }
          case "producer" -> sessions.put(id, producer(id, producerConfig(words[2])));
          case "member" -> sessions.put(id, member(id, memberConfig(words[3], words[4], words[5]), words[2]));
          case "send" -> {
            ProducerRecord<String, String> record = new ProducerRecord<>(words[2], words[3], words[4]);
            record.headers().add("origin", words[5].getBytes(StandardCharsets.UTF_8));
            sessions.get(id).send(record);
          }
          case "close" -> {
            sessions.remove(id).close();
            emit(id, "done");
          }
          default -> throw new IllegalArgumentException(line);
        }
      } catch (Exception error) {
        fail(id, error);
      }
    }
    System.exit(0);
  }

  private Map<String, Object> producerConfig(String codec) {
    return Map.of(
        "bootstrap.servers", bootstrap,
        "key.serializer", StringSerializer.class,
        "value.serializer", StringSerializer.class,
        "enable.idempotence", true,
        "compression.type", codec);
  }

  private Map<String, Object> memberConfig(String group, String protocol, String instanceId) {
    String assignor = protocol.equals("eager") ? "RangeAssignor" : "CooperativeStickyAssignor";
    Map<String, Object> config = new HashMap<>(Map.of(
        "bootstrap.servers", bootstrap,
        "key.deserializer", StringDeserializer.class,
        "value.deserializer", StringDeserializer.class,
        "group.id", group,
        "auto.offset.reset", "earliest",
        "heartbeat.interval.ms", 200,
        "partition.assignment.strategy", "org.apache.kafka.clients.consumer." + assignor));
    if (!instanceId.equals("-")) config.put("group.instance.id", instanceId);
    return config;
  }

  static void emit(String id, String event) {
    System.out.println(id + " " + event);
  }

  static void fail(String id, Throwable error) {
    if (error == null) return;
    error.printStackTrace();
    emit(id, "failed " + error);
  }

  static void emitRecord(String id, ConsumerRecord<String, String> record) {
    StringJoiner headers = new StringJoiner(",");
    for (Header header : record.headers()) {
      headers.add(header.key() + "=" + new String(header.value(), StandardCharsets.UTF_8));
    }
    emit(id, "record " + record.partition() + " " + record.offset() + " " + record.key() + " " + record.value() + " " + headers);
  }

  static ConsumerRebalanceListener rebalanceListener(String id) {
    return new ConsumerRebalanceListener() {
      public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        emit(id, "assigned " + numbers(partitions));
      }

      public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        emit(id, "revoked " + numbers(partitions));
      }
    };
  }

  private static String numbers(Collection<TopicPartition> partitions) {
    return partitions.stream().map(each -> "" + each.partition()).collect(Collectors.joining(" "));
  }
}

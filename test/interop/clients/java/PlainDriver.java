import java.time.Duration;
import java.util.*;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;

/** Uses only what kafka-clients has had since 2.3. */
public class PlainDriver extends Driver {
  public static void main(String[] args) throws Exception {
    new PlainDriver(args[0]).run();
  }

  PlainDriver(String bootstrap) {
    super(bootstrap);
  }

  void createTopic(Map<String, Object> config, String topic, int partitions) throws Exception {
    try (AdminClient admin = AdminClient.create(config)) {
      admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 3))).all().get();
    }
  }

  Session producer(String id, Map<String, Object> config) {
    Producer<String, String> producer = new KafkaProducer<>(config);
    return new Session() {
      public void send(ProducerRecord<String, String> record) {
        producer.send(record, (metadata, error) -> fail(id, error));
      }

      public void close() {
        producer.close();
      }
    };
  }

  Session member(String id, Map<String, Object> config, String topic) {
    AtomicBoolean closing = new AtomicBoolean();
    Thread thread = new Thread(() -> {
      try (Consumer<String, String> consumer = new KafkaConsumer<>(config)) {
        consumer.subscribe(List.of(topic), rebalanceListener(id));
        while (!closing.get()) consumer.poll(Duration.ofMillis(100)).forEach(record -> emitRecord(id, record));
      } catch (Exception error) {
        fail(id, error);
      }
    });
    thread.start();
    return () -> {
      closing.set(true);
      thread.join();
    };
  }
}

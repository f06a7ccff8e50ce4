import com.fasterxml.jackson.databind.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.*;

/**
 * Turns each transfer into a debit and a credit, exactly once.
 * Prints `committed ATTEMPT`, `aborted ATTEMPT`, `holding ATTEMPT` and `failed ERROR`.
 * After the last two it waits for a line of input, and it ends when its input does.
 */
public record Teller(String bootstrap, String input, String ledger, String group, String id, String holdBefore,
    int turnsAZombie) {
  static final ObjectMapper JSON = new ObjectMapper();
  static final Semaphore LINES = new Semaphore(0);
  static int attempts;

  public static void main(String[] args) throws Exception {
    Thread reader = new Thread(() -> {
      new Scanner(System.in).useDelimiter("\n").forEachRemaining(line -> LINES.release());
      Runtime.getRuntime().halt(0);
    });
    reader.setDaemon(true);
    reader.start();
    Teller teller = new Teller(args[0], args[1], args[2], args[3], args[4], args[5], Integer.parseInt(args[6]));
    while (true) teller.workUntilFailure();
  }

  Producer<String, String> newProducer() {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", bootstrap, "transactional.id", id, "request.timeout.ms", 10_000,
            // One that holds must be fenced by its successor, not by the clock.
            "transaction.timeout.ms", holdBefore.equals("nothing") ? 10_000 : 600_000),
        new StringSerializer(), new StringSerializer());
  }

  void workUntilFailure() throws Exception {
    var producer = newProducer();
    var consumer = new KafkaConsumer<>(
        Map.of("bootstrap.servers", bootstrap, "group.id", group, "enable.auto.commit", false,
            "auto.offset.reset", "earliest", "isolation.level", "read_committed", "max.poll.records", 20,
            "session.timeout.ms", 6000, "heartbeat.interval.ms", 1000, "max.poll.interval.ms", 10_000,
            "request.timeout.ms", 10_000),
        new StringDeserializer(), new StringDeserializer());
    String failure;
    try {
      producer.initTransactions();
      consumer.subscribe(List.of(input));
      while (true) {
        var transfers = consumer.poll(Duration.ofSeconds(1));
        if (!transfers.isEmpty()) transact(producer, transfers, consumer.groupMetadata());
      }
    } catch (KafkaException error) {
      Throwable cause = error;
      while (cause.getCause() != null) cause = cause.getCause();
      failure = cause.getClass().getSimpleName();
    }
    producer.close(Duration.ZERO);
    consumer.close(CloseOptions.timeout(Duration.ofSeconds(1)));
    System.out.println("failed " + failure);
    LINES.acquire();
  }

  void transact(Producer<String, String> producer, ConsumerRecords<String, String> transfers,
      ConsumerGroupMetadata member) throws Exception {
    String attempt = id + "@" + ProcessHandle.current().pid() + ":" + attempts++;
    boolean isZombie = turnsAZombie > 0 && attempts % turnsAZombie == 0;
    try {
      producer.beginTransaction();
      for (var record : transfers) {
        JsonNode transfer = JSON.readTree(record.value());
        for (int side = 0; side < 2; side++) {
          var entry = Map.of("transfer", transfer.get("id"), "account", transfer.get(side == 0 ? "from" : "to"),
              "amount", transfer.get("amount").asInt() * (side == 0 ? -1 : 1), "attempt", attempt);
          producer.send(new ProducerRecord<>(ledger, side, null, JSON.writeValueAsString(entry)));
        }
      }
      producer.flush();
      hold("offsets", attempt);
      producer.sendOffsetsToTransaction(transfers.nextOffsets(), member);
      hold("commit", attempt);
      if (isZombie) {
        try (var successor = newProducer()) {
          successor.initTransactions();
        }
      }
    } catch (KafkaException error) {
      // It never asked to commit. The outcome of a commit that fails is unknown.
      System.out.println("aborted " + attempt);
      throw error;
    }
    if (isZombie) System.out.println("aborted " + attempt);
    producer.commitTransaction();
    if (isZombie) throw new AssertionError(attempt + " committed after its producer had been replaced.");
    System.out.println("committed " + attempt);
  }

  void hold(String step, String attempt) throws InterruptedException {
    if (!step.equals(holdBefore)) return;
    System.out.println("holding " + attempt);
    LINES.acquire();
  }
}

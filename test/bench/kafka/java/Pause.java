import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * BOOTSTRAP TOPIC PARTITION LEADER_PID KEY=VALUE…
 *
 * <p>Writes one record at a time, kills the leader, and prints the longest wait for an acknowledgement
 * after that, in milliseconds.
 */
public class Pause {
  private static final int WRITES_AROUND_THE_KILL = 50;

  public static void main(String[] args) throws Exception {
    var record = new ProducerRecord<byte[], byte[]>(args[1], Integer.parseInt(args[2]), null, new byte[100]);
    var leader = ProcessHandle.of(Long.parseLong(args[3])).orElseThrow();
    try (var producer = Client.producer(args[0], Client.settings(args, 4))) {
      for (int count = 0; count < WRITES_AROUND_THE_KILL; count++) producer.send(record).get();
      if (!leader.destroyForcibly()) throw new IllegalStateException("The leader could not be killed.");
      long longestNanos = 0;
      for (int count = 0; count < WRITES_AROUND_THE_KILL; count++) {
        long startNanos = System.nanoTime();
        producer.send(record).get();
        longestNanos = Math.max(longestNanos, System.nanoTime() - startNanos);
      }
      System.out.println(longestNanos / 1e6);
    }
  }
}

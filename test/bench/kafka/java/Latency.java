import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * BOOTSTRAP TOPIC RECORD_BYTES RECORDS_PER_SECOND SECONDS KEY=VALUE…
 *
 * <p>Writes at a fixed rate, and prints the median and the 99th percentile of the milliseconds until a
 * consumer has a record. Kafka's EndToEndLatency keeps one record in flight, so it cannot hold a rate. Time
 * counts from when a record was due, so a stall delays all the records that it held back.
 */
public class Latency {
  /** Connections are opened and sessions begun in this time, which is left out. */
  private static final double LEAD_IN_SECONDS = 0.5;

  private static final long TICK_NANOS = 500_000;

  public static void main(String[] args) throws Exception {
    String bootstrap = args[0], topic = args[1];
    int recordBytes = Integer.parseInt(args[2]);
    double rate = Double.parseDouble(args[3]);
    int leadIn = (int) (rate * LEAD_IN_SECONDS);
    var delaysNanos = new long[(int) Math.ceil(rate * Double.parseDouble(args[4]))];
    int total = leadIn + delaysNanos.length;

    var bytes = new ByteArrayDeserializer();
    try (var producer = Client.producer(bootstrap, Client.settings(args, 5));
        var consumer = new KafkaConsumer<>(Map.<String, Object>of("bootstrap.servers", bootstrap), bytes, bytes)) {
      var partitions =
          producer.partitionsFor(topic).stream().map(info -> new TopicPartition(topic, info.partition())).toList();
      consumer.assign(partitions);
      consumer.seekToEnd(partitions);
      partitions.forEach(consumer::position);

      long startNanos = System.nanoTime();
      var sending = CompletableFuture.runAsync(() -> send(producer, topic, recordBytes, total, rate, startNanos));
      for (int received = 0; received < total; ) {
        var records = consumer.poll(Duration.ofSeconds(30));
        long nowNanos = System.nanoTime();
        if (records.isEmpty()) {
          sending.join();
          throw new IllegalStateException("Only " + received + " of " + total + " records arrived.");
        }
        for (var record : records) {
          int index = ByteBuffer.wrap(record.value()).getInt();
          if (index >= leadIn) delaysNanos[index - leadIn] = nowNanos - dueNanos(startNanos, index, rate);
        }
        received += records.count();
      }
    }
    Arrays.sort(delaysNanos);
    System.out.println(
        delaysNanos[delaysNanos.length / 2] / 1e6 + " " + delaysNanos[(int) (delaysNanos.length * 0.99)] / 1e6);
  }

  private static void send(
      Producer<byte[], byte[]> producer, String topic, int recordBytes, int total, double rate, long startNanos) {
    // The producer has copied a value by the time that send returns.
    var value = ByteBuffer.allocate(recordBytes);
    for (int index = 0; index < total; index++) {
      while (System.nanoTime() < dueNanos(startNanos, index, rate)) LockSupport.parkNanos(TICK_NANOS);
      producer.send(new ProducerRecord<>(topic, value.putInt(0, index).array()));
    }
  }

  private static long dueNanos(long startNanos, int index, double rate) {
    return startNanos + (long) (index * 1e9 / rate);
  }
}

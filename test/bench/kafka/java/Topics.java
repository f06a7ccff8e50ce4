import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** create BOOTSTRAP TOPIC PARTITIONS REPLICAS KEY=VALUE… | describe BOOTSTRAP TOPIC | delete BOOTSTRAP TOPIC */
public class Topics {
  public static void main(String[] args) throws Exception {
    String bootstrap = args[1], topic = args[2];
    try (var admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
      switch (args[0]) {
        case "create" -> {
          var wanted = new NewTopic(topic, Integer.parseInt(args[3]), Short.parseShort(args[4]));
          admin.createTopics(List.of(wanted.configs(Client.settings(args, 5)))).all().get();
          writeToEach(bootstrap, topic, wanted.numPartitions());
        }
        case "describe" -> describe(admin, topic);
        case "delete" -> admin.deleteTopics(List.of(topic)).all().get();
        default -> throw new IllegalArgumentException("There is no command " + args[0]);
      }
    }
  }

  /** After this, every leader serves and every follower fetches. */
  private static void writeToEach(String bootstrap, String topic, int partitions) throws Exception {
    try (var producer = Client.producer(bootstrap, Map.of("acks", "all"))) {
      var writes = new ArrayList<Future<?>>();
      for (int partition = 0; partition < partitions; partition++) {
        writes.add(producer.send(new ProducerRecord<>(topic, partition, null, new byte[1])));
      }
      for (var write : writes) write.get();
    }
  }

  /** Prints each partition as JSON, on a line of its own. */
  private static void describe(Admin admin, String topic) throws Exception {
    var partitions = admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions();
    var latest = new HashMap<TopicPartition, OffsetSpec>();
    for (var info : partitions) latest.put(new TopicPartition(topic, info.partition()), OffsetSpec.latest());
    var ends = admin.listOffsets(latest).all().get();
    for (var info : partitions) {
      System.out.println(
          "{\"partition\":" + info.partition()
              + ",\"leader\":" + info.leader().id()
              + ",\"inSync\":" + info.isr().size()
              + ",\"endOffset\":" + ends.get(new TopicPartition(topic, info.partition())).offset() + "}");
    }
  }
}

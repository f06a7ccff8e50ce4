import java.util.*;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.*;
import org.springframework.kafka.listener.*;

public class SpringDriver extends Driver {
  public static void main(String[] args) throws Exception {
    new SpringDriver(args[0]).run();
  }

  SpringDriver(String bootstrap) {
    super(bootstrap);
  }

  void createTopic(Map<String, Object> config, String topic, int partitions) {
    new KafkaAdmin(config).createOrModifyTopics(TopicBuilder.name(topic).partitions(partitions).build());
  }

  Session producer(String id, Map<String, Object> config) {
    DefaultKafkaProducerFactory<String, String> factory = new DefaultKafkaProducerFactory<>(config);
    KafkaTemplate<String, String> template = new KafkaTemplate<>(factory);
    return new Session() {
      public void send(ProducerRecord<String, String> record) {
        template.send(record).whenComplete((result, error) -> fail(id, error));
      }

      public void close() {
        template.flush();
        factory.destroy();
      }
    };
  }

  Session member(String id, Map<String, Object> config, String topic) {
    ContainerProperties properties = new ContainerProperties(topic);
    properties.setPollTimeout(100);
    properties.setConsumerRebalanceListener(rebalanceListener(id));
    properties.setMessageListener((MessageListener<String, String>) record -> emitRecord(id, record));
    ConsumerFactory<String, String> factory = new DefaultKafkaConsumerFactory<>(config);
    KafkaMessageListenerContainer<String, String> container = new KafkaMessageListenerContainer<>(factory, properties);
    container.start();
    return container::stop;
  }
}

import java.util.*;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.Produced;

/** Counts the words of `lines` into `counts`. Its arguments are settings, as NAME=VALUE. */
public class WordCount {
  public static void main(String[] args) {
    Properties config = new Properties();
    config.put("default.key.serde", Serdes.StringSerde.class);
    config.put("default.value.serde", Serdes.StringSerde.class);
    for (String arg : args) config.put(arg.split("=")[0], arg.split("=")[1]);

    StreamsBuilder builder = new StreamsBuilder();
    builder.<String, String>stream("lines")
        .flatMapValues(line -> List.of(line.split(" ")))
        .groupBy((key, word) -> word)
        .count()
        .toStream()
        .mapValues(count -> count.toString())
        .to("counts", Produced.with(Serdes.String(), Serdes.String()));
    new KafkaStreams(builder.build(), config).start();
  }
}

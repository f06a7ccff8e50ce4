import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.*;

/** Follows `file` into `topic`. Its position is a count of lines, which Connect keeps. */
public class LineSource extends SourceConnector {
  Map<String, String> settings;

  public String version() { return "1"; }
  public ConfigDef config() { return new ConfigDef(); }
  public void start(Map<String, String> settings) { this.settings = settings; }
  public void stop() {}
  public Class<? extends Task> taskClass() { return Follower.class; }
  public List<Map<String, String>> taskConfigs(int maxTasks) { return List.of(settings); }
  public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) { return ExactlyOnceSupport.SUPPORTED; }

  public static class Follower extends SourceTask {
    Map<String, String> file;
    String topic;
    int next;

    public String version() { return "1"; }
    public void stop() {}

    public void start(Map<String, String> settings) {
      file = Map.of("file", settings.get("file"));
      topic = settings.get("topic");
      Map<String, Object> position = context.offsetStorageReader().offset(file);
      next = position == null ? 0 : ((Number) position.get("lines")).intValue();
    }

    public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(50);
      try {
        // The last piece is empty, or a line that is not yet whole.
        String[] lines = Files.readString(Path.of(file.get("file"))).split("\n", -1);
        List<SourceRecord> records = new ArrayList<>();
        while (next < lines.length - 1 && records.size() < 10) {
          String line = lines[next++];
          records.add(new SourceRecord(file, Map.of("lines", next), topic, Schema.STRING_SCHEMA, line));
        }
        return records;
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }
  }
}

import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.*;

/** Appends each record's value to `file`. */
public class LineSink extends SinkConnector {
  Map<String, String> settings;

  public String version() { return "1"; }
  public ConfigDef config() { return new ConfigDef(); }
  public void start(Map<String, String> settings) { this.settings = settings; }
  public void stop() {}
  public Class<? extends Task> taskClass() { return Appender.class; }
  public List<Map<String, String>> taskConfigs(int maxTasks) { return List.of(settings); }

  public static class Appender extends SinkTask {
    Path file;

    public String version() { return "1"; }
    public void start(Map<String, String> settings) { file = Path.of(settings.get("file")); }
    public void stop() {}

    public void put(Collection<SinkRecord> records) {
      List<String> lines = records.stream().map(record -> record.value().toString()).toList();
      try {
        Files.write(file, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }
  }
}

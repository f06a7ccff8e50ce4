import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupNotEmptyException;

/** create BOOTSTRAP GROUP | delete BOOTSTRAP GROUP */
public class ShareGroups {
  public static void main(String[] args) throws Exception {
    try (var admin = Admin.create(Map.of("bootstrap.servers", args[1]))) {
      switch (args[0]) {
        case "create" -> startAtEarliest(admin, args[2]);
        case "delete" -> delete(admin, args[2]);
        default -> throw new IllegalArgumentException("There is no command " + args[0]);
      }
    }
  }

  private static void startAtEarliest(Admin admin, String group) throws Exception {
    var change = new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
    admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.GROUP, group), List.of(change))).all().get();
  }

  /** Prints how many records the group had settled, and deletes it once its member has left. */
  private static void delete(Admin admin, String group) throws Exception {
    var offsets = admin.listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec())).all().get().get(group);
    System.out.println(offsets.values().stream().mapToLong(info -> info == null ? 0 : info.startOffset()).sum());
    while (true) {
      try {
        admin.deleteShareGroups(List.of(group)).all().get();
        return;
      } catch (ExecutionException error) {
        if (!(error.getCause() instanceof GroupNotEmptyException)) throw error;
        Thread.sleep(100);
      }
    }
  }
}

export interface IntendedDifference {
  /** Matches the lines that `differences` gives for it. */
  lines: RegExp;
  /** These three are a row of the table in docs/kafka-clients.md. */
  kafka: string;
  highwater: string;
  reason: string;
}

export const INTENDED: IntendedDifference[] = [
  {
    lines:
      /^ApiVersions .*\/(apiKeys\/\d+(: \{.* => absent|\/m..Version: )|\w+Features\/.* => absent|finalizedFeaturesEpoch: \d+ => -1)/,
    kafka: 'Advertises more APIs, later versions and feature flags.',
    highwater: 'Advertises the APIs above, and no features.',
    reason: 'Clients then choose the classic group protocol, and versions that are served.',
  },
  {
    lines: /\/(errorMessage|batchIndexErrorMessage|acknowledgeErrorMessage): /,
    kafka: 'Has its own error messages.',
    highwater: 'Gives the same codes with other words.',
    reason: 'The messages are shared with the HTTP API.',
  },
  {
    lines: /^Metadata auto-created\/topics\/[^/]+\/(errorCode: 3 => 0|partitions\/0: absent|topicId: "A+")/,
    kafka: 'Answers the Metadata request that creates a topic with `UNKNOWN_TOPIC_OR_PARTITION`.',
    highwater: 'Answers with the new topic, unless one of that name was deleted before.',
    reason: "The first write need not wait for the client's retry.",
  },
  {
    lines: /^Produce retry .*\/logAppendTimeMs: \d+ => -1$/,
    kafka: "Gives a retried batch's own timestamp as its append time.",
    highwater: 'Gives -1, as for the first try, unless the topic uses `LogAppendTime`.',
    reason: "A retry should not change the timestamp that the producer's callback sees.",
  },
  {
    lines: /^Produce append time flag\/.*\/(errorCode: 0 => 32|baseOffset: 0 => -1)$/,
    kafka: "Clears a producer's `LogAppendTime` flag on a `CreateTime` topic.",
    highwater: 'Answers `INVALID_TIMESTAMP`, as Kafka does on other topics.',
    reason: "Clearing it would silently change the records' timestamps.",
  },
  {
    lines: /^(Produce (unknown codec|not gzip)\/.*: -1 => 87|\w+Configs unknown operation\/.*: -1 => 42)$/,
    kafka:
      'Answers a batch that it cannot decompress, or an unknown config operation, with `UNKNOWN_SERVER_ERROR`.',
    highwater: 'Answers `INVALID_RECORD` or `INVALID_REQUEST`.',
    reason: "The fault is the request's.",
  },
  {
    lines: /^Produce .*\/logStartOffset: 0 => -1$/,
    kafka: 'Gives the log start offset with some refusals of a batch.',
    highwater: 'Gives it only on success.',
    reason: 'Producers need it only for `UNKNOWN_PRODUCER_ID`, which Highwater never answers.',
  },
  {
    lines: /^Fetch limit inside .*\/partialBatch: true => false$/,
    kafka: 'Fills a fetch to its limit with part of a batch.',
    highwater: 'Sends whole batches.',
    reason: 'Clients throw the part away.',
  },
  {
    lines: /^Fetch (last fetched epoch, past the end|diverged)\//,
    kafka: 'Answers `lastFetchedEpoch` with the point where the logs diverge.',
    highwater: 'Ignores the field.',
    reason: "It is for Kafka's followers. Consumers use OffsetForLeaderEpoch.",
  },
  {
    lines: /^Fetch no partitions\/responses\/[^/]+: absent => .*"partitions":\[\]/,
    kafka: 'Leaves a topic with no partitions out of a fetch reply.',
    highwater: 'Lists it.',
    reason: 'A reply mirrors its request, item for item.',
  },
  {
    lines: /^Fetch from a follower, v1\d\//,
    kafka: 'Lets a consumer fetch from a follower.',
    highwater: 'Answers `NOT_LEADER_OR_FOLLOWER`.',
    reason: 'Clients go to a follower only when a leader sends them there, and none does.',
  },
  {
    lines: /^OffsetForLeaderEpoch trimmed\/.*\/endOffset: 6 => 5$/,
    kafka: 'Gives the log start as the end of an epoch whose records were deleted.',
    highwater: "Gives the epoch's true end while it knows it.",
    reason: 'That is where a log would have diverged.',
  },
  {
    lines: /^Fetch new session: true => false$/,
    kafka: 'Opens fetch sessions.',
    highwater: 'Declines them, so each fetch names all its partitions.',
    reason: 'Brokers keep no state for consumers. Followers have their own incremental protocol.',
  },
  {
    lines: /^OffsetCommit empty group id\/.*\/errorCode: 0 => 24$/,
    kafka: 'Stores offsets for a group whose name is empty.',
    highwater: 'Answers `INVALID_GROUP_ID`.',
    reason: 'No URL could name that group. Kafka too lets no member join it.',
  },
  {
    lines: /^CreateTopics colliding name: 17 => 0$/,
    kafka: 'Refuses the topic `a_b` if `a.b` exists.',
    highwater: 'Creates it.',
    reason: "The two collide only in Kafka's metric names.",
  },
  {
    lines: /^CreateTopics only checked\/.*\/topicId: "<topicId>" => "A+"$/,
    kafka: 'Gives an id to a topic that is only validated.',
    highwater: 'Gives the zero id.',
    reason: 'No topic will ever have that id.',
  },
  {
    lines:
      /\/configs\/([^/]+: \{.* => absent|(flush.before.ack|(log.)?retention.wait.for.queues|value.schema.validation): absent => .*)$/,
    kafka: 'Lists settings for features that Highwater lacks, and aliases such as `node.id`.',
    highwater:
      'Leaves those out, and adds `flush.before.ack`, `retention.wait.for.queues` and `value.schema.validation`.',
    reason: 'See [Configuration](configuration.md) for the settings.',
  },
  {
    lines: /\/configs\/min.insync.replicas\/configSource: 3 => 5$/,
    kafka: 'Reports `min.insync.replicas` as a cluster-wide setting.',
    highwater: 'Reports it as a default.',
    reason: "Unset, it follows each topic's replica count.",
  },
  {
    lines:
      /^DescribeConfigs broker\/.*\/readOnly: false => true$|AlterConfigs a broker setting\/.*\/errorCode: 0 => \d+$/,
    kafka: 'Changes some broker settings while it runs.',
    highwater: 'Reports them as read-only, and refuses to change any but the two replication throttles.',
    reason: "A broker's file, environment and flags are the only sources of its settings.",
  },
  {
    lines: /^DescribeConfigs appended\/.*\/value: "delete,compact" => "compact,delete"$/,
    kafka: 'Keeps `cleanup.policy` in the order given.',
    highwater: 'Spells both policies as `compact,delete`.',
    reason: 'The order means nothing.',
  },
  {
    lines:
      /^(Fetch .*\/(marker: "0+" => "0{11}[12]"|markerBytes: 6 => 38)|DescribeProducers .*\/coordinatorEpoch: 0 => 1)$/,
    kafka: "Puts the coordinator's epoch in a transaction's marker, and in DescribeProducers.",
    highwater: "Puts the transaction's number there, and 32 more bytes after it in the marker.",
    reason:
      'The number keeps a delayed marker from closing a later transaction. Clients ignore [the rest](storage.md#transactions).',
  },
  {
    lines: /^InitProducerId while open\/(errorCode: 51 => 0|producer(Id|Epoch): -1 => .*)$/,
    kafka: 'Answers InitProducerId with `CONCURRENT_TRANSACTIONS` when it has to abort a transaction first.',
    highwater: 'Waits briefly for the abort, and answers so only if that is late.',
    reason: 'It saves the client a back-off and a retry.',
  },
  {
    lines: /^EndTxn commit after refused offsets\/errorCode: 0 => 48$/,
    kafka: 'Lets a transaction commit after its offsets were refused for a stale generation.',
    highwater: 'Aborts it, and answers `INVALID_TXN_STATE`.',
    reason: "The partitions' new owner would write the same records again.",
  },
  {
    lines: /^Produce retry after the marker\/.*\/(errorCode: (48|120)|(baseOffset|logStartOffset): -1) => 0$/,
    kafka: 'Refuses the retry of a stored batch once its transaction has ended.',
    highwater: "Gives the batch's offset, as for any retry.",
    reason: 'The batch is in the log, and nothing is written again.',
  },
  {
    lines:
      /^ListOffsets largest, isolation 1\/.*\/(timestamp: -1 => \d+|offset: -1 => 9|leaderEpoch: -1 => 0)$/,
    kafka: 'Finds no largest timestamp for `read_committed` if that is past the last stable offset.',
    highwater: 'Finds the largest before the last stable offset.',
    reason: 'That is the largest that the consumer can read.',
  },
  {
    lines: /^DescribeTransactions with a group\/.*\/topics\/__consumer_offsets: .* => absent$/,
    kafka: 'Lists `__consumer_offsets` among the partitions of a transaction that has a group.',
    highwater: 'Leaves it out.',
    reason: "There is no such topic. Offsets are stored with the transaction's decision.",
  },
  {
    lines: /^ShareGroup(Heartbeat|Describe) .*\/(member|group|assignment)Epoch: \d+ => \d+$/,
    kafka: "Stores a share group's members and epochs, and counts each step of an assignment.",
    highwater: 'Keeps them in memory while the group has members, and assigns in one step.',
    reason: 'Delivery does not depend on them.',
  },
  {
    lines: /^ShareGroupHeartbeat unknown group\/errorCode: 69 => 25$/,
    kafka: 'Answers a heartbeat for an unknown share group with `GROUP_ID_NOT_FOUND`.',
    highwater: 'Answers `UNKNOWN_MEMBER_ID`.',
    reason: 'The member then joins again, as it must after a change of coordinator.',
  },
  {
    lines: /^ShareGroupHeartbeat unchanged\/assignment: null => /,
    kafka: "Divides partitions among a share group's members, and sends an assignment when it changes.",
    highwater: 'Assigns every partition to every member, in every heartbeat.',
    reason: 'Locks keep members apart, and no partition waits for a member that has died.',
  },
  {
    lines:
      /^ShareFetch part of a batch(, released)?\/.*\/records\/batches\/0\/(sizeBytes|recordCount|contents\/.*): /,
    kafka: 'Sends a share consumer whole batches, of which it may have acquired only part.',
    highwater: 'Sends only the acquired records.',
    reason: 'Clients throw the others away.',
  },
  {
    lines: /^ShareFetch opening an empty partition\/responses\/[^/]+: \{.* => absent$/,
    kafka: 'Lists the partitions with no records in the first reply of a share session.',
    highwater: 'Leaves them out, as in later replies.',
    reason: 'Clients do nothing with them.',
  },
  {
    lines: /^ShareFetch (unknown group\/responses\/|unknown mode\/errorCode: -1 => 42$)/,
    kafka:
      'Answers a ShareFetch for a topic that the group never subscribed to, or in an unknown acquire mode, with `UNKNOWN_SERVER_ERROR`.',
    highwater: 'Answers `UNKNOWN_TOPIC_OR_PARTITION` or `INVALID_REQUEST`.',
    reason: "The fault is the request's.",
  },
  {
    lines: /^ShareAcknowledge (past the acquired\/.*: 42|below the start\/.*: 0) => 121$/,
    kafka:
      'Ignores an acknowledgement below the start offset, and answers one past the acquired records with `INVALID_REQUEST`.',
    highwater: 'Answers `INVALID_RECORD_STATE`, as for any record that the member does not hold.',
    reason: 'A member should learn that it had lost the lock.',
  },
  {
    lines: /^DescribeShareGroupOffsets before a fetch\/.*\/(startOffset|lag): -1 => \d+$/,
    kafka: "Fixes a share group's start offset at its first fetch, and gives -1 until then.",
    highwater: 'Fixes it when the group subscribes.',
    reason: 'Fewer records are skipped, and the lag shows at once.',
  },
  {
    lines: /^AlterShareGroupOffsets negative\/.*\/errorCode: 0 => 1$/,
    kafka: 'Stores a negative start offset.',
    highwater: 'Answers `OFFSET_OUT_OF_RANGE`.',
    reason: 'No record has such an offset.',
  },
  {
    lines: /^DescribeConfigs deleted group\/.*\/(value: "earliest" => "latest"|configSource: 8 => 5)$/,
    kafka: "Keeps a deleted share group's settings.",
    highwater: 'Deletes them with the group.',
    reason: 'They are part of the queue.',
  },
  {
    lines:
      /^DescribeConfigs group \w+\/.*\/configs\/((share.isolation.level|share.partition.max.record.locks|errors.deadletterqueue.copy.record.enable)\/value: |(queue\.[\w.]+|share.assignor.offload.enable): absent => )/,
    kafka:
      'By default, gives a share group aborted records, locks 2,000 records of a partition, and drops those that are out of attempts.',
    highwater: 'Has [other defaults, and more settings](#share-groups).',
    reason: 'No job that was aborted should run, and none that failed should be lost.',
  },
  {
    lines: /^ListConfigResources \[\]\/8 1: true => absent$/,
    kafka: "Lists each broker's loggers among the resources that have settings.",
    highwater: 'Leaves them out.',
    reason: 'They have no settings here.',
  },
];

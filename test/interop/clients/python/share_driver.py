"""The line protocol of share-driver.ts, for confluent-kafka."""

import sys

from confluent_kafka import AcknowledgeType, KafkaException, ShareConsumer

# librdkafka lacks this setting of the Java client.
UNKNOWN_SETTINGS = {"share.acquire.mode"}


class Driver:
    def __init__(self, topic, group, *pairs):
        settings = {key: value for key, value in (pair.split("=") for pair in pairs) if key not in UNKNOWN_SETTINGS}
        self.consumer = ShareConsumer({"bootstrap.servers": sys.argv[1], "group.id": group, **settings})
        self.consumer.subscribe([topic])
        self.polled = []

    def poll(self, session):
        self.polled = list(self.consumer.poll(0.1))
        for record in self.polled:
            if record.error():
                raise KafkaException(record.error())
            place = (record.partition(), record.offset())
            print(session, "record", *place, record.delivery_count(), record.value().decode())

    def acknowledge(self, session, kind):
        for record in self.polled:
            self.consumer.acknowledge(record, AcknowledgeType[kind.upper()])
        errors = {place.partition: error for place, error in self.consumer.commit_sync().items()}
        for partition in {record.partition() for record in self.polled}:
            if error := errors.get(partition, "unanswered"):
                print(session, "refused", partition, error)

    def leave(self, _session):
        self.consumer.close()


drivers = {}
for line in sys.stdin:
    session, command, name, *words = line.split()
    try:
        if command == "subscribe":
            drivers[name] = Driver(*words)
        else:
            getattr(drivers[name], command)(session, *words)
        print(session, "done", flush=True)
    except KafkaException as error:
        print(session, "failed", error, flush=True)

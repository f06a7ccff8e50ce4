"""The line protocol of line-driver.ts, for confluent-kafka."""

import os
import sys
import threading

from confluent_kafka import Consumer, KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic

BOOTSTRAP = {"bootstrap.servers": sys.argv[1]}


def emit(*words):
    # One write, so that the lines of two threads never mix.
    os.write(1, (" ".join(map(str, words)) + "\n").encode())


class Writer:
    def __init__(self, session, codec):
        self.session = session
        self.producer = Producer({**BOOTSTRAP, "enable.idempotence": True, "compression.type": codec})

    def send(self, topic, key, value, origin):
        self.producer.produce(topic, value, key, headers={"origin": origin}, on_delivery=self.delivered)
        self.producer.poll(0)

    def delivered(self, error, _message):
        if error:
            emit(self.session, "failed", error)

    def close(self):
        self.producer.flush()


class Member:
    def __init__(self, session, topic, group, protocol, instance_id):
        self.session = session
        self.closing = threading.Event()
        config = {
            **BOOTSTRAP,
            "group.id": group,
            "auto.offset.reset": "earliest",
            "heartbeat.interval.ms": 200,
            "partition.assignment.strategy": "range" if protocol == "eager" else "cooperative-sticky",
        }
        if instance_id != "-":
            config["group.instance.id"] = instance_id
        self.thread = threading.Thread(target=self.consume, args=(config, topic), daemon=True)
        self.thread.start()

    def reporter(self, event):
        return lambda _, partitions: emit(self.session, event, *(each.partition for each in partitions))

    def consume(self, config, topic):
        try:
            consumer = Consumer(config)
            consumer.subscribe([topic], on_assign=self.reporter("assigned"), on_revoke=self.reporter("revoked"))
            while not self.closing.is_set():
                record = consumer.poll(0.1)
                if record is None:
                    continue
                if record.error():
                    raise KafkaException(record.error())
                headers = ",".join(f"{key}={value.decode()}" for key, value in record.headers())
                place = (record.partition(), record.offset())
                emit(self.session, "record", *place, record.key().decode(), record.value().decode(), headers)
            consumer.close()
        except KafkaException as error:
            emit(self.session, "failed", error)

    def close(self):
        self.closing.set()
        self.thread.join()


def create_topic(topic, partitions):
    admin = AdminClient(BOOTSTRAP)
    admin.create_topics([NewTopic(topic, int(partitions))])[topic].result()


sessions = {}
for line in sys.stdin:
    session, command, *words = line.split()
    if command == "create":
        create_topic(*words)
        emit(session, "done")
    elif command == "producer":
        sessions[session] = Writer(session, *words)
    elif command == "member":
        sessions[session] = Member(session, *words)
    elif command == "send":
        sessions[session].send(*words)
    elif command == "close":
        sessions.pop(session).close()
        emit(session, "done")

"""Registers, writes and reads orders with confluent-kafka's serializers. Each request gets a new client."""

import json
import sys
import traceback
from base64 import b64decode, b64encode
from decimal import Decimal

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

TIMEOUT_SECONDS = 30


def registry_for(request):
    settings = {"url": request["url"]}
    if "login" in request:
        settings["basic.auth.user.info"] = "{username}:{password}".format(**request["login"])
    return SchemaRegistryClient(settings)


def kafka_settings(request):
    settings = {"bootstrap.servers": request["bootstrap"]}
    if "login" in request:
        settings.update({"security.protocol": "SASL_PLAINTEXT", "sasl.mechanisms": "PLAIN"})
        settings.update({f"sasl.{name}": value for name, value in request["login"].items()})
    return settings


def schema_of(request):
    references = [SchemaReference(**reference) for reference in request.get("references", [])]
    return Schema(request["schema"], request["format"], references)


def order_class(request):
    pool = descriptor_pool.DescriptorPool()
    for file in request["descriptors"]:
        pool.Add(json_format.ParseDict(file, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))


def register(request):
    return registry_for(request).register_schema(request["subject"], schema_of(request))


def write(request):
    registry, order = registry_for(request), request["order"]
    value = {**order, "id": int(order["id"])}
    if request["format"] == "AVRO":
        # With this setting the serializer looks the schema up by its text.
        serializer = AvroSerializer(registry, schema_of(request), conf={"auto.register.schemas": False})
        value.update(photo=b64decode(order["photo"]), total={"amount": Decimal(order["total"]["amount"])})
    elif request["format"] == "JSON":
        serializer = JSONSerializer(schema_of(request), registry)
    else:
        value = json_format.ParseDict(order, order_class(request)())
        serializer = ProtobufSerializer(type(value), registry)
    errors = []
    producer = Producer(kafka_settings(request))
    payload = serializer(value, SerializationContext(request["topic"], MessageField.VALUE))
    producer.produce(request["topic"], payload, on_delivery=lambda error, _: errors.append(error))
    producer.flush(TIMEOUT_SECONDS)
    if errors != [None]:
        raise KafkaException(errors)


def read(request):
    if request["format"] == "AVRO":
        deserializer = AvroDeserializer(registry_for(request))
    elif request["format"] == "JSON":
        deserializer = JSONDeserializer(None, schema_registry_client=registry_for(request))
    else:
        deserializer = ProtobufDeserializer(order_class(request), schema_registry_client=registry_for(request))
    consumer = Consumer({**kafka_settings(request), "group.id": "python", "enable.auto.commit": False})
    consumer.assign([TopicPartition(request["topic"], 0, OFFSET_BEGINNING)])
    messages = consumer.consume(request["count"], TIMEOUT_SECONDS)
    consumer.close()
    context = SerializationContext(request["topic"], MessageField.VALUE)
    return [to_order(deserializer(message.value(), context)) for message in messages]


def to_order(value):
    if not isinstance(value, dict):
        return json_format.MessageToDict(value)
    photo = b64encode(value["photo"]).decode() if isinstance(value["photo"], bytes) else value["photo"]
    return {**value, "id": str(value["id"]), "total": {"amount": str(value["total"]["amount"])}, "photo": photo}


for line in sys.stdin:
    session, action, word = line.split()
    try:
        reply = {"register": register, "write": write, "read": read}[action](json.loads(b64decode(word)))
        print(session, b64encode(json.dumps(reply).encode()).decode())
        print(session, "done", flush=True)
    except Exception as error:
        traceback.print_exc()
        status = getattr(error, "http_status_code", None)
        print(session, f"failed with {status}:", str(error).replace("\n", " "), flush=True)

import type { Schema } from '../../src/format.ts';
import { parseProtobuf } from '../../src/protobuf/index.ts';

export function parse(text: string, references: Record<string, string> = {}): Schema {
  const listed = Object.entries(references).map(([name, text]) => ({ name, text }));
  return parseProtobuf({ type: 'PROTOBUF', text, references: listed });
}

export const proto2 = (body: string): string => `syntax = "proto2"; ${body}`;
export const proto3 = (body: string): string => `syntax = "proto3"; ${body}`;
export const edition = (body: string): string => `edition = "2023"; ${body}`;

/** Between them, these use nearly all of the language. */
export const SAMPLES = {
  proto3: proto3(String.raw`
    package io.confluent.shop;
    import "google/protobuf/timestamp.proto";
    import public "google/type/money.proto";
    import "google/protobuf/descriptor.proto";
    import "confluent/meta.proto";
    option java_package = "com." 'shop';
    option optimize_for = SPEED;
    enum Status { option allow_alias = true; NEW = 0; PAID = 2 [deprecated = true]; SETTLED = 2; LOST = -1; reserved 5 to 7; }
    /* An order. */
    message Order {
      option (.confluent.message_meta) = { doc: "a \"b\"\né", tags: ["x", "y"] params { key: "__proto__" value: "v" } };
      message Line { string sku = 1; }
      map<string, Line> lines_by_sku = 3; // A comment.
      message Note { Order.Line line = 1; }
      int64 id = 1 [json_name = "ID", (limit) = 9223372036854775807, (labels) = "a", (labels) = "b", (zero) = 0];
      optional string note = 0x10 [(.confluent.field_meta).doc = "d", (.confluent.field_meta).tags = "PII"];
      oneof payment { google.type.Money cash = 5; string card = 4; }
      repeated Status history = 6 [packed = false];
      google.protobuf.Timestamp at = 7;
      map<int32, bool> flags = 2;
      reserved 100 to max, 50;
      reserved "old";
    }
    extend google.protobuf.FieldOptions { int64 limit = 50001; repeated string labels = 50002; int32 zero = 50003; }
    service Shop { rpc Place(Order) returns (stream Order.Note) { option deprecated = true; } }`),
  proto2: proto2(String.raw`
    message Legacy {
      required uint64 id = 1 [default = 18446744073709551615];
      optional bytes raw = 2 [default = "\x00a\"\377"];
      optional float ratio = 3 [default = 0.1];
      optional double low = 4 [default = -inf];
      optional Kind kind = 5 [default = B];
      optional string text = 8 [default = "it's \"q\""];
      optional sint32 octal = 9 [default = -017];
      repeated group Part = 6 { optional int32 size = 1; }
      repeated int32 sizes = 7 [packed = true];
      enum Kind { A = 1; B = 2; }
      extensions 100 to 199, 500 to max;
    }
    extend Legacy { optional string extra = 100; }`),
  editions: edition(`
    option features.field_presence = IMPLICIT;
    option features.utf8_validation = NONE;
    message Modern {
      int32 plain = 1;
      int32 id = 2 [features.field_presence = LEGACY_REQUIRED];
      Modern next = 3 [features.message_encoding = DELIMITED];
      repeated int32 sizes = 4 [features.repeated_field_encoding = EXPANDED];
      reserved gone;
    }`),
};

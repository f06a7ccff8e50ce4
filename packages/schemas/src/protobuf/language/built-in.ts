// The files that a schema may import with no reference, since Confluent's serializers never register them.

import { clone } from '@bufbuild/protobuf';
import * as wkt from '@bufbuild/protobuf/wkt';

const LIBRARY_FILES = [
  wkt.file_google_protobuf_any,
  wkt.file_google_protobuf_api,
  wkt.file_google_protobuf_cpp_features,
  wkt.file_google_protobuf_descriptor,
  wkt.file_google_protobuf_duration,
  wkt.file_google_protobuf_empty,
  wkt.file_google_protobuf_field_mask,
  wkt.file_google_protobuf_go_features,
  wkt.file_google_protobuf_java_features,
  wkt.file_google_protobuf_source_context,
  wkt.file_google_protobuf_struct,
  wkt.file_google_protobuf_timestamp,
  wkt.file_google_protobuf_type,
  wkt.file_google_protobuf_wrappers,
];

/** These two number their members in order: fields from 1, and values from 0. */
const message = (name: string, fields: string, more = '') =>
  `message ${name} { ${fields
    .split(', ')
    .map((field, index) => `${field} = ${index + 1};`)
    .join(' ')} ${more} }`;
const enumOf = (name: string, values: string) =>
  `enum ${name} { ${values
    .split(' ')
    .map((value, index) => `${value} = ${index};`)
    .join(' ')} }`;
const use = (name: string) => `import "google/protobuf/${name}.proto";`;
const metaOption = (owner: string, name: string) =>
  `extend google.protobuf.${owner}Options { Meta ${name}_meta = 1088; }`;

/** Each file's package is its folder. */
const SOURCES: Record<string, string> = {
  'confluent/meta':
    use('descriptor') +
    message('Meta', 'string doc, map<string,string> params, repeated string tags, repeated Rule rules') +
    message('Rule', 'string name, string doc, string expr, string sql') +
    metaOption('File', 'file') +
    metaOption('Message', 'message') +
    metaOption('Field', 'field') +
    metaOption('Enum', 'enum') +
    metaOption('EnumValue', 'enum_value'),
  'confluent/type/decimal': message('Decimal', 'bytes value, uint32 precision, int32 scale'),
  'confluent/type/variant': message('Variant', 'bytes metadata, bytes value'),
  // Some clients' generated code knows the file by this name.
  'confluent/types/decimal': 'import public "confluent/type/decimal.proto";',
  'google/type/calendar_period': enumOf(
    'CalendarPeriod',
    'CALENDAR_PERIOD_UNSPECIFIED DAY WEEK FORTNIGHT MONTH QUARTER HALF YEAR',
  ),
  'google/type/color':
    use('wrappers') +
    message('Color', 'float red, float green, float blue, google.protobuf.FloatValue alpha'),
  'google/type/date': message('Date', 'int32 year, int32 month, int32 day'),
  'google/type/datetime':
    use('duration') +
    message(
      'DateTime',
      'int32 year, int32 month, int32 day, int32 hours, int32 minutes, int32 seconds, int32 nanos',
      'oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; }',
    ) +
    message('TimeZone', 'string id, string version'),
  'google/type/dayofweek': enumOf(
    'DayOfWeek',
    'DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY',
  ),
  'google/type/decimal': message('Decimal', 'string value'),
  'google/type/expr': message('Expr', 'string expression, string title, string description, string location'),
  'google/type/fraction': message('Fraction', 'int64 numerator, int64 denominator'),
  'google/type/interval':
    use('timestamp') +
    message('Interval', 'google.protobuf.Timestamp start_time, google.protobuf.Timestamp end_time'),
  'google/type/latlng': message('LatLng', 'double latitude, double longitude'),
  'google/type/localized_text': message('LocalizedText', 'string text, string language_code'),
  'google/type/money': message('Money', 'string currency_code, int64 units, int32 nanos'),
  'google/type/month': enumOf(
    'Month',
    'MONTH_UNSPECIFIED JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER',
  ),
  'google/type/phone_number': `message PhoneNumber {
    ${message('ShortCode', 'string region_code, string number')}
    oneof kind { string e164_number = 1; ShortCode short_code = 2; }
    string extension = 3;
  }`,
  'google/type/postal_address': message(
    'PostalAddress',
    'int32 revision, string region_code, string language_code, string postal_code, string sorting_code, ' +
      'string administrative_area, string locality, string sublocality, repeated string address_lines, ' +
      'repeated string recipients, string organization',
  ),
  'google/type/quaternion': message('Quaternion', 'double x, double y, double z, double w'),
  'google/type/timeofday': message('TimeOfDay', 'int32 hours, int32 minutes, int32 seconds, int32 nanos'),
};

/** Returns a file's source, or a descriptor that the caller may change. */
export function builtInFile(name: string): string | wkt.FileDescriptorProto | undefined {
  const file = LIBRARY_FILES.find(({ proto }) => proto.name === name);
  if (file !== undefined) return clone(wkt.FileDescriptorProtoSchema, file.proto);
  const found = Object.entries(SOURCES).find(([path]) => `${path}.proto` === name);
  return found && `syntax = "proto3"; package ${name.split('/').slice(0, -1).join('.')}; ${found[1]}`;
}

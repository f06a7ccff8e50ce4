import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { build, cached } from './cache.ts';

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';

/** For a JVM that lives for seconds. Never measure speed with these. */
export const QUICK_JVM = ['-Xshare:auto', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx384m'];

/** Kafka logs through SLF4J. With these jars and this flag, warnings and errors go to standard error. */
export const SLF4J = ['org.slf4j:slf4j-api:2.0.17', 'org.slf4j:slf4j-simple:2.0.17'];
export const QUIET_LOGGING = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';

/** Fetches `group:artifact:version` coordinates and what they depend on, and gives their classpath. */
export async function mavenClasspath(name: string, coordinates: string[]) {
  const dependencies = coordinates.map((coordinate) => {
    const [group, artifact, version] = coordinate.split(':');
    return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
  });
  const pom = `<project><modelVersion>4.0.0</modelVersion>
    <groupId>peers</groupId><artifactId>${name}</artifactId><version>1</version>
    <dependencies>${dependencies.join('')}</dependencies></project>`;
  const dir = await cached(name, pom, async (partial) => {
    await writeFile(join(partial, 'pom.xml'), pom);
    await build('mvn', ['--batch-mode', '--quiet', COPY_DEPENDENCIES, '-DoutputDirectory=jars'], partial);
  });
  return join(dir, 'jars', '*');
}

/** Compiles Java source files, and gives `classpath` with their classes in front. */
export async function compileJava(name: string, sources: string[], classpath: string) {
  const recipe = [classpath, sources.map((source) => readFileSync(source, 'utf8'))];
  const dir = await cached(name, recipe, (partial) =>
    build('javac', ['-proc:none', '-cp', classpath, '-d', partial, ...sources], partial),
  );
  return dir + delimiter + classpath;
}

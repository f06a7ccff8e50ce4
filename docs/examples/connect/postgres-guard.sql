CREATE SCHEMA highwater_guard;
CREATE FUNCTION highwater_guard.release_tables() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  command text;
BEGIN
  WHILE tg_tag NOT LIKE 'CREATE %' LOOP
    command := (SELECT format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, c.oid::regclass) AS sql
      FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid JOIN pg_class c ON c.oid = prrelid
      WHERE obj_description(p.oid, 'pg_publication') = 'Managed by Highwater Connect' AND c.relkind IN ('r', 'p')
        AND (SELECT coalesce(bool_or((SELECT coalesce(bool_or(attgenerated <> ''
          AND attgenerated::text <> coalesce(to_jsonb(p) ->> 'pubgencols', attgenerated::text)), true)
        FROM pg_attribute WHERE attrelid = leaf.oid AND attnum IN (
          SELECT unnest(indkey[0:indnkeyatts - 1]) FROM pg_index
          WHERE indrelid = leaf.oid AND indisvalid AND indimmediate
            AND CASE leaf.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END
          UNION ALL SELECT attnum FROM pg_attribute WHERE attrelid = leaf.oid AND leaf.relreplident = 'f'))), false)
        FROM unnest(CASE c.relkind WHEN 'p' THEN ARRAY(WITH RECURSIVE tree (oid) AS (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid
            UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid) SELECT oid FROM tree)
          ELSE ARRAY[c.oid] END) member (id),
          LATERAL (SELECT oid, relreplident FROM pg_class WHERE oid = member.id AND relkind = 'r') leaf) LIMIT 1);
    EXIT WHEN command IS NULL;
    BEGIN
      EXECUTE command;
      RAISE WARNING 'Highwater Connect ran %, since updates and deletes of that table would fail.', command;
    EXCEPTION WHEN OTHERS THEN
      RAISE WARNING 'Highwater Connect could not run %: %', command, SQLERRM;
      EXIT;
    END;
  END LOOP;
END $$;
CREATE EVENT TRIGGER highwater_guard ON ddl_command_end EXECUTE FUNCTION highwater_guard.release_tables();
ALTER EVENT TRIGGER highwater_guard ENABLE ALWAYS;

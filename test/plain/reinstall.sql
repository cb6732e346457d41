-- What stands for CREATE EXTENSION when the shared tests run on the plain edition.

\set script `cat build/seckill-plain.sql`
CREATE SCHEMA edition;
CREATE TABLE edition.script AS SELECT :'script' AS statement;

CREATE PROCEDURE edition.install() LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT statement FROM edition.script);
END
$$;

-- The gateway's routes. One that is about a single sale or group runs whole on its shard, so it is
-- one transaction there, as on a single server. The others use only the public interface, so their
-- definitions are copied, and run here. So is that of a procedure, which has no result.

SELECT replace(replace(definition, s.schema || '.seckill_', here || '.seckill_'),
               quote_literal(s.schema), quote_literal(here))
FROM shard_functions f, surveyed s, quote_ident(current_schema) here
WHERE (f.schema = 'seckill_http' OR f.result IS NULL) AND s.shard = 0 ORDER BY ordinality
\gexec

-- The shard that takes a request, or NULL if it spans them. Shard 0 words the error of a bad body.
CREATE FUNCTION seckill_router.shard_of_request(route text, request jsonb, body text) RETURNS int
LANGUAGE plpgsql STABLE AS $$
DECLARE
    named CONSTANT text := coalesce(request #>> '{path,sale_id}', request #>> '{path,group_id}');
    settings jsonb;
BEGIN
    IF named IS NOT NULL THEN
        RETURN seckill_router.shard_of(seckill_router.id_in(named));
    ELSIF route ~ '^admin_create_' THEN
        BEGIN
            settings := body::jsonb;
        EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
            RETURN 0;
        END;
        RETURN seckill_router.shard_of_member(seckill_router.id_in(settings ->> 'sale_id'),
                                              seckill_router.id_in(settings ->> 'group_id'));
    ELSIF route ~ '^admin_import' THEN
        BEGIN
            settings := seckill_http.import_rows(body);
        EXCEPTION WHEN data_exception THEN
            RETURN 0;
        END;
        RETURN seckill_router.shard_of_rows(settings);
    END IF;
    RETURN NULL;
END
$$;

SELECT format('ALTER FUNCTION %s SET SCHEMA seckill_router', signature),
       format($create$
           CREATE FUNCTION seckill_http.%1$I(request jsonb, body text) RETURNS seckill_http.answer
           LANGUAGE plpgsql AS $body$
           DECLARE
               shard CONSTANT int := seckill_router.shard_of_request(%1$L, request, body);
           BEGIN
               IF shard IS NULL THEN
                   RETURN seckill_router.%1$I(request, body);
               END IF;
               RETURN jsonb_populate_record(NULL::seckill_http.answer,
                                            seckill_router.relay(shard, %2$L, ARRAY[request::text, body]) -> 0);
           END
           $body$ $create$, name, signature)
FROM shard_functions
WHERE schema = 'seckill_http' AND parameters = 'request jsonb, body text' AND result = 'seckill_http.answer'
\gexec

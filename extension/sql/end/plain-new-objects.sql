-- An update leaves the shop's grants as they are: until the next part but one, only the objects that
-- this script has added count as members, and so only they are sealed.
CREATE OR REPLACE VIEW seckill.members AS
SELECT * FROM seckill.own_objects
WHERE objid <> ALL (coalesce(nullif(current_setting('seckill_plain.old_objects', true), ''),
                             '{}')::oid[]);


-- What shops read of invitations and codes.

-- An invitation without a time must give something. Where others may buy too, that is a head start.
CREATE OR REPLACE VIEW seckill.presale_starts AS
SELECT sale_id, CASE WHEN invite_only THEN starts_at ELSE created_at END AS starts_at,
       CASE WHEN invite_only THEN 'infinity' ELSE starts_at END AS public_start
FROM seckill.sale_data;
COMMENT ON VIEW seckill.presale_starts IS 'private: when an invitation without a time starts, and when one needs none';

CREATE OR REPLACE VIEW seckill.invitations AS
SELECT sale_id, i.buyer_id, coalesce(i.starts_at, s.starts_at) AS starts_at
FROM seckill.invitation_data i JOIN seckill.presale_starts s USING (sale_id);
COMMENT ON VIEW seckill.invitations IS 'who is invited to which sale or group, and from when';

CREATE OR REPLACE VIEW seckill.codes AS
SELECT sale_id, c.code, c.uses,
       c.used - (SELECT coalesce(sum(l.free), 0)::int FROM seckill.code_lanes l
                 WHERE c.used > 1 AND l.sale_id = c.sale_id AND l.code = c.code) AS used,
       coalesce(c.starts_at, s.starts_at) AS starts_at
FROM seckill.code_data c JOIN seckill.presale_starts s USING (sale_id);
COMMENT ON VIEW seckill.codes IS 'the codes that make an invitation, and how often each has';

-- Run once, when the database's volume is new.
\getenv gateway_password GATEWAY_PASSWORD
\getenv operator_password OPERATOR_PASSWORD
\getenv checkout_password CHECKOUT_PASSWORD

CREATE EXTENSION seckill;
CREATE ROLE gateway LOGIN PASSWORD :'gateway_password';
CREATE ROLE operator LOGIN PASSWORD :'operator_password';
CREATE ROLE checkout LOGIN PASSWORD :'checkout_password';
SELECT seckill_grant('gateway', 'sell'), seckill_grant('gateway', 'accounts'),
       seckill_grant('operator', 'manage'), seckill_grant('checkout', 'settle');

-- The roles of shop.sql, which a dump does not hold.
CREATE ROLE may_sell;
CREATE ROLE may_settle;
CREATE ROLE may_manage;
CREATE ROLE may_accounts;
CREATE ROLE "shop's app";
CREATE ROLE kiosk;
CREATE ROLE analyst;
CREATE ROLE webhook;
CREATE ROLE stranger;
CREATE ROLE gateway LOGIN;
CREATE ROLE operator LOGIN;
CREATE ROLE next_dba SUPERUSER;
CREATE ROLE owner LOGIN IN ROLE may_sell, "shop's app";

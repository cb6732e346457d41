-- seckill's script. Make joins it from the files in extension/sql/.

\echo Use "CREATE EXTENSION seckill" to load this file. \quit


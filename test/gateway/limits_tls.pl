# The tests of malformed, slow and oversized requests, as they are, over TLS.
use strict;
use warnings;

use Seckill::Cluster;

local $ENV{GATEWAY_TLS} = 1;
die $@ || $!, "\n" if !defined do './test/gateway/limits.pl';

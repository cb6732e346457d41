# A primary with a standby, which is synchronous unless is_synchronous says otherwise.
package Faults::Pair;

use strict;
use warnings;

use Seckill::Cluster;

sub start {
    my ($class, $name, %options) = @_;
    my $primary = Seckill::Cluster->start_new(
        "${name}_primary",
        init     => { allows_streaming => 1 },
        settings => { shared_buffers   => '32MB' }
    );
    my $standby = bless PostgreSQL::Test::Cluster->new("${name}_standby"), 'Seckill::Cluster';
    $primary->backup('base');
    $standby->init_from_backup($primary, 'base', has_streaming => 1);
    $standby->start;

    if ($options{is_synchronous} // 1) {
        $primary->sql(q{ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()});
        $primary->wait_until('SELECT sync_state FROM pg_stat_replication', 'sync');
    }
    return bless { primary => $primary, standby => $standby }, $class;
}

sub primary { my ($self) = @_; return $self->{primary} }
sub standby { my ($self) = @_; return $self->{standby} }

sub stop_replication {
    my ($self) = @_;
    $self->standby->sql(q{ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf()});
    return $self->primary->wait_until('SELECT count(*) FROM pg_stat_replication', 0);
}

# A connection string with both hosts.
sub address {
    my ($self) = @_;
    my @nodes = @{$self}{qw(primary standby)};
    return sprintf 'host=%s,%s port=%d,%d target_session_attrs=read-write',
      (map { $_->host } @nodes), map { $_->port } @nodes;
}

1;

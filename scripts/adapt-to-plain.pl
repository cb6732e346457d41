#!/usr/bin/env perl
# Copies regression files or isolation specs, with their expected outputs, to a directory in
# the form in which they run on the plain edition.
#
#     scripts/adapt-to-plain.pl regress|isolation DIRECTORY NAME...
#
# test/plain/differences/ has the permutations in which this edition waits or answers otherwise. Those
# that need seckill.pause_at are left out, since only C has such points.
use strict;
use warnings;

use File::Path      qw(make_path);
use Seckill::System qw(read_file write_file);

my ($kind, $directory, @names) = @ARGV;

# How the comments begin that head the parts of regression files which are about C alone.
my @NATIVE_SECTIONS = (
    'What could change or drop a row is refused',
);

# Here the output of these would depend on timing, so test/plain/specs/waiting.spec has them instead.
my $UNSTEADY = qr/ann_undoes|forward backward/;

# An owner who is no superuser can SET ROLE only to roles that they are a member of.
sub adapted {
    my ($file) = @_;
    my $text = -e $file ? read_file($file) : q{};
    $text =~ s/DROP EXTENSION seckill;/CALL seckill.uninstall();/g;
    $text =~ s/CREATE EXTENSION seckill;/CALL edition.install();/g;
    $text =~ s/^(CREATE ROLE [^;]+);/$1 ROLE CURRENT_USER;/mg;
    return $text;
}

sub adapt_regression {
    my ($name) = @_;
    for my $file ("sql/$name.sql", "expected/$name.out") {
        my $text = adapted(-e "test/plain/sql/$name.sql" ? "test/plain/$file" : $file);
        $text =~ s/^-- \Q$_\E.*\n(?:--.*\n)*(?:(?!--).*\n)*//m for @NATIVE_SECTIONS;

        # A shop's triggers run under the engine's search path.
        $text =~ s/RETURNS trigger LANGUAGE plpgsql\K/ SET search_path = public/g;
        $text =~ s/^ERROR:  domain \K/public./mg;
        write_file("$directory/$file", $text);
    }
    return;
}

sub permutations_in {
    my ($file) = @_;
    return map { /\Astarting permutation: (.*)/ ? ("$1" => s/\n*\z/\n/r) : () }
      split /^(?=starting permutation: )/m, adapted($file);
}

sub adapt_spec {
    my ($name) = @_;
    my $own    = -e "test/plain/specs/$name.spec" ? 'test/plain' : 'test';
    my $spec   = adapted("$own/specs/$name.spec");
    $spec =~ s/^permutation .*\blet_go\b.*\n//mg if $spec =~ /seckill[.]pause_at/;
    $spec =~ s/^permutation .*\b$UNSTEADY\b.*\n//mg if $own eq 'test';

    my %output       = map { permutations_in($_) } "$own/expected/$name.out", "test/plain/differences/$name.out";
    my @permutations = map { s/[(].*?[)]//gr } $spec =~ /^permutation (.*)/mg;
    my %is_used      = map { $_ => 1 } map { split } @permutations;
    my @unused       = sort grep { !$is_used{$_} } $spec =~ /^step (\w+)/mg;
    my $sessions     = () = $spec =~ /^session /mg;

    write_file("$directory/specs/$name.spec", $spec);
    write_file(
        "$directory/expected/$name.out", join q{},
        (map { "unused step name: $_\n" } @unused),
        "Parsed test spec with $sessions sessions\n",
        map { "\n" . ($output{$_} // q{}) =~ s/(rows?[)]\n)\z/$1\n/r } @permutations
    );
    return;
}

make_path(map { "$directory/$_" } qw(sql specs expected));
$kind eq 'regress' ? adapt_regression($_) : adapt_spec($_) for @names;

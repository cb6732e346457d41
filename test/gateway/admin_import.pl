# An operator loads the week's sales from a spreadsheet.
use strict;
use warnings;

use Encode qw(encode);
use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Test::More;

my $node    = Seckill::Cluster->start_new('shop');
my $gateway = Seckill::Gateway->start($node, admin => 1);
my $clean   = <<~'CSV';
    sale_id,group_id,name,stock,per_buyer,starts_at,price
    ,10,Runner,,2,2099-11-11 00:00,
    41,10,"Size 41, wide",4,1,2099-11-11 00:00,19.90
    1,,Kettle,100,3,2099-11-11T00:00:00Z,5
    CSV

sub load {
    my ($csv, $query, $charset) = @_;
    return $gateway->admin('POST', '/v1/admin/sales/import?' . ($query // 'check=true&time_zone=Asia/Shanghai'),
        content => $csv, headers => { 'Content-Type' => 'text/csv' . ($charset ? "; charset=$charset" : q{}) });
}

sub summary {
    my ($answer) = @_;
    return $answer->{content} if !$answer->{success};
    return join "\n", $answer->{json}{count},
      map { join q{|}, map { $_ // q{} } @{$_}{qw(sale_id group_id name stock per_buyer starts_at price)} } @{ $answer->{json}{rows} };
}

sub traces { return $node->sql('SELECT count(*) FROM seckill.changes') }

my $expected = <<~'TEXT' =~ s/\n\z//r;
    3
    |10|Runner||2|2099-11-10T16:00:00Z|
    41|10|Size 41, wide|4|1|2099-11-10T16:00:00Z|19.90
    1||Kettle|100|3|2099-11-11T00:00:00Z|5
    TEXT

subtest 'a check shows what was read' => sub {
    my %files = (
        'the clean file'               => $clean,
        'a byte-order mark and CRLF'   => "\xEF\xBB\xBF" . $clean =~ s/\n/\r\n/gr,
        'semicolons'                   => $clean =~ s/,(?! wide)/;/gr,
        'a space after commas'         => $clean =~ s/,(?! wide)/, /gr,
        'empty rows and columns'       => "\n" . $clean =~ s/\n/,,\n,,,\n\n/gr,
        'capitals in the header'       => $clean =~ s/\A(.*)/\U$1/r,
        'names as people write them'   => $clean =~ s/sale_id,group_id/Sale ID,groupId/r,
        'a title above the header'     => "Week 3, shoes\nExported,2099-01-01\n\n" . $clean =~ s/,(?! wide)/;/gr,
        'a line that names the comma'  => "sep=,\r\n$clean",
        'a line that names semicolons' => "sep=;\r\n" . $clean =~ s/,(?! wide)/;/gr,
        'German dates'                 => $clean =~ s/2099-11-11 /11.11.2099 /gr,
        'its columns in another order' => $clean =~ s/^(\w*),(\w*),/$2,$1,/gmr,
    );
    is(summary(load($files{$_})), $expected, $_) for sort keys %files;
    is(traces(),                  0,         'and creates nothing');
};

subtest 'a bad file is refused by row and column' => sub {
    for my $case (
        [ 'no header',             $clean =~ s/.*\n//r,                              '400 invalid 1 sale_id' ],
        [ 'a header alone',        $clean =~ s/\n.*//sr,                             '400 invalid 1 sale_id' ],
        [ 'a header sorted down',  $clean =~ s/(.*\n)(.*\n)/$2$1/r,                  '400 invalid 1 ' ],
        [ 'nothing at all',        q{},                                              '400 invalid 1 sale_id' ],
        [ 'a file in Latin-1',     $clean =~ s/Kettle/Caf\xE9/r,                     '400 bad_csv  ' ],
        [ 'a stray quote',         $clean =~ s/Kettle/12" record/r,                  '400 bad_csv  ' ],
        [ 'a column twice',        $clean =~ s/per_buyer/Stock/r,                    '400 invalid 1 Stock' ],
        [ 'an id column twice',    $clean =~ s/per_buyer/Sale ID/r,                  '400 invalid 1 sale_id' ],
        [ 'an id in thousands',    $clean =~ s/^1,/1 000,/mr,                        '400 invalid 4 sale_id' ],
        [ 'an unknown column',     $clean =~ s/per_buyer/limit/r,                    '400 invalid 2 limit' ],
        [ 'a decimal comma',       $clean =~ s/19\.90/19,90/r,                       '400 invalid 3 ' ],
        [ 'an ambiguous date',     "\n$clean" =~ s/2099-11-11T00:00:00Z/05.11.2099/r, '400 invalid 5 starts_at' ],
        [ 'an id twice',           $clean =~ s/^1,/41,/mr,                           '409 sale_exists 4 sale_id' ],
      )
    {
        my ($what, $csv, $refusal) = @$case;
        my $answer = load($csv, 'time_zone=Asia/Shanghai');
        is(join(q{ }, verdict_of($answer), map { $_ // q{} } @{ $answer->{json} }{qw(row member)}), $refusal, $what);
    }
    is(load($clean, q{})->{json}{member},                   'starts_at', 'a local time needs a zone');
    is(load($clean, 'time_zone=UTC%2B8')->{json}{member},   'time_zone', 'which is a place');
    is(load($clean, "$_&time_zone=UTC")->{status},          400,         "$_ is not taken for consent")
      for qw(dry_run=true check check=yes);
    is(traces(), 0, 'and nothing is created');
};

subtest 'the request names the charset' => sub {
    for my $case ([ 'windows-1252', "M\x{FC}ller \x{20AC}" ], [ 'GBK', "\x{978B}" ], [ 'UTF-16', "\x{978B}" ]) {
        my ($charset, $name) = @$case;
        my $file = encode($charset, "sale_id,name,stock\n7,${name}\x{B0},1\n");
        is(load($file, undef, $charset)->{json}{rows}[0]{name}, "$name\x{B0}", $charset);
        like(load($file)->{json}{detail}, qr/^Row \d is not text .* charset=/, 'which is not guessed');
    }
    is(verdict_of(load($clean, undef, 'klingon')), '400 bad_csv', 'an unknown one is refused');
};

subtest 'a shop system\'s export has all its unknown columns named' => sub {
    is(
        load("Products\nHandle,Title,Variant Price,Tags\nmug,Mug,5.00,\n")->{json}{detail},
        'row 3, column Handle: no setting is named "Handle", "Title", "Variant Price"',
        'at once'
    );
};

subtest 'any sheet is read into cells' => sub {
    is_deeply($gateway->admin('POST', '/v1/admin/sheets', content => qq{"VIP6"\r\n\r\n VIP7 })->{json},
        { rows => [ ['VIP6'], [], ['VIP7'] ] }, 'row by row');
};

subtest 'the import creates what the check showed' => sub {
    my $answer = load($clean, 'time_zone=Asia/Shanghai');
    is($answer->{status}, 201,       'it is created');
    is(summary($answer),  $expected, 'as shown');
    is($node->stock(41),  '4|0|0',   'for good');
};

done_testing;

# The helper's tasks that find out what a container has, and what it can reach.

sub missing_programs {
    for my $program (@_) {
        my @places = $program =~ m{/} ? $program : map {"$_/$program"} split /:/, $ENV{PATH} // '';
        print "$program\0" unless grep { -f && ($program =~ m{/} || -x _) } @places;
    }
}

# Of `@addresses` and the cluster's own servers, prints the first that takes a connection. Each is a
# host, a colon and a port.
sub reach {
    my @addresses = @_;
    push @addresses, map {"$_:53"} (read_file('/etc/resolv.conf') // '') =~ /^nameserver\s+(?!127\.)(\S+)/m;
    push @addresses, "$ENV{KUBERNETES_SERVICE_HOST}:$ENV{KUBERNETES_SERVICE_PORT}" if $ENV{KUBERNETES_SERVICE_HOST};
    for my $address (@addresses) {
        my ($host, $port) = $address =~ /(.*):(\d+)/;
        return print $address if IO::Socket::IP->new(PeerHost => $host, PeerPort => $port, Timeout => 0.4);
    }
}

# Says so once it listens, and goes on until it is stopped.
sub listen_for_probe {
    my ($host, $port) = $_[0] =~ /(.*):(\d+)/;
    my $listener = IO::Socket::IP->new(LocalHost => $host, LocalPort => $port, Listen => 128) or die "cannot listen: $@\n";
    syswrite STDOUT, "\n";
    sleep;
}

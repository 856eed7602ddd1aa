# The first process of a container. It keeps that alive, so that a worker that was killed can come
# back for the work, and ends it if none does.
my (undef, $deadline, $patience) = @ARGV;
become_private();
$SIG{CHLD} = 'IGNORE';
$SIG{TERM} = sub { exit };
sleep 1 until time - $^T > $deadline || time - ((stat $HEARTBEAT)[9] // $^T) > $patience;

# Turns gpuvisiond.service into the template gpuvisiond@.service, so that the sandbox is written once.
/^Description=/s/$/ (%i)/
/^ExecStart=/s/gpuvisiond\.json$/%i.json --set instance="\\"%i\\""/
/^\(Runtime\|State\|Working\)Directory=/s/$/-%i/
/^SyslogIdentifier=/s/$/@%i/

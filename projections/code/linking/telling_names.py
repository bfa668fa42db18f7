"""Which names say by themselves that they are the project's own."""

from loregraph.projections.text.words import name_parts, word_list

# Single words are never guessed from, so only longer names of standard libraries are listed.
# They are spelt in lower case without underscores, which covers every language's habit.
_STANDARD = word_list(
    """
    addall addargument adddonecallback addeventlistener addhandler addrange andthen appendchild
    appendline asbytes asmut asposix asref assertequal assertequals assertfalse assertin
    assertraises asserttrue asslice asstr bitlength charat charcodeat classname compareto
    computeifabsent configureawait containskey containsvalue copyto createelement createtask cstr
    eachkey eachpair eachvalue eachwithindex eachwithobject emplaceback endswith endwith entryset
    filtermap findall findindex firstordefault flatmap foreach frombytes fromstr getattribute
    getbytes getcause getclass getcode getenumerator gethashcode getitem getkey getlogger
    getmessage getmut getname getordefault getproperty getstring gettime gettype getvalue groupby
    hashcode haskey hasnext hasownproperty indexof insertbefore intoiter isa isabsolute isalive
    isdir isempty isequal iserr isfile isnone isok ispresent isset issome iszero itermut keyset
    lastindexof localecompare maperr marshaljson mostcommon movenext movetoend orelse padend
    padstart parseargs popback preventdefault pushback pushstr putall queryselector readall
    readbytes readline readstring readtext readtoend relativeto removeall removeat removechild
    removeeventlistener removehandler removelistener replaceall respondto servehttp setattribute
    setitem setlevel setname setresult settimeout setvalue sortby startswith startwith
    stoppropagation toa toarray tobytes todict toh toi tojson tolist tolower tolowercase toowned
    tos tostring tosym totalseconds toupper touppercase tovec trygetvalue tryinto unmarshaljson
    unwrapor valueof waitfor withname withsuffix writeall writebyte writebytes writeheader
    writeline writestr writestring writetext writeto
    """
)


def is_telling(name: str) -> bool:
    """Whether the name alone suggests the project's own definition."""
    words = name_parts(name)
    return len(words) > 1 and not name.startswith("__") and "".join(words).lower() not in _STANDARD

"""Words that people type for what a KB holds under another name."""

_NATIONALITIES = """Afghan Afghanistan, Albanian Albania, Algerian Algeria, American USA, American United States,
Argentine Argentina, Argentinian Argentina, Armenian Armenia, Australian Australia, Austrian Austria,
Bangladeshi Bangladesh, Belgian Belgium, Bolivian Bolivia, Brazilian Brazil, British UK, British United Kingdom,
Bulgarian Bulgaria, Canadian Canada, Chilean Chile, Chinese China, Colombian Colombia, Croatian Croatia, Cuban Cuba,
Czech Czechia, Czech Czech Republic, Danish Denmark, Dutch Netherlands, Egyptian Egypt, English England,
Estonian Estonia, Ethiopian Ethiopia, Filipino Philippines, Finnish Finland, French France, Georgian Georgia,
German Germany, Ghanaian Ghana, Greek Greece, Hungarian Hungary, Icelandic Iceland, Indian India, Indonesian Indonesia,
Iranian Iran, Iraqi Iraq, Irish Ireland, Israeli Israel, Italian Italy, Jamaican Jamaica, Japanese Japan, Kenyan Kenya,
Korean South Korea, Latvian Latvia, Lebanese Lebanon, Lithuanian Lithuania, Malaysian Malaysia, Maltese Malta,
Mexican Mexico, Moroccan Morocco, Nigerian Nigeria, Norwegian Norway, Pakistani Pakistan, Peruvian Peru, Polish Poland,
Portuguese Portugal, Romanian Romania, Russian Russia, Saudi Saudi Arabia, Scottish Scotland, Senegalese Senegal,
Serbian Serbia, Singaporean Singapore, Slovak Slovakia, Slovenian Slovenia, Spanish Spain, Swedish Sweden,
Swiss Switzerland, Taiwanese Taiwan, Thai Thailand, Tunisian Tunisia, Turkish Turkey, Ukrainian Ukraine,
Uruguayan Uruguay, Venezuelan Venezuela, Vietnamese Vietnam, Welsh Wales, African Africa, Asian Asia, European Europe"""

# Tables often abbreviate a person's sex.
USUAL_CODES = dict.fromkeys(("female", "females", "women"), "f") | dict.fromkeys(("male", "males", "men"), "m")


def _places() -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for adjective, *place in map(str.split, _NATIONALITIES.lower().split(",")):
        places.setdefault(adjective, []).append(" ".join(place))
    return places


# The places that an adjective such as `french` stands for.
PLACES = _places()

"""The words that dates, amounts and ids are made with, in the seven built-in languages."""

import unicodedata


def _words(text: str) -> frozenset[str]:
    """Case-folded, and each also as it is typed without accents."""
    bare = "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
    return frozenset(f"{text} {bare}".casefold().split())


MONTHS = _words("""
    january february april june july august september october november december feb apr aug sept oct nov dec
    januar jänner februar märz maerz juni juli oktober dezember
    janvier février avril juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril junio agosto septiembre octubre noviembre diciembre
    gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
    januari februari maart augustus
    janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
""") - {"marco"}
# Words or names too. They are months beside a number, or as spelled in MONTH_SPELLINGS.
AMBIGUOUS_MONTHS = _words("may march mai mars mayo julio mei")
MONTH_SPELLINGS = frozenset({"March", "MARCH", "Jan", "Mai", "mars", "mayo", "julio", "mei"})
MONTH_PREPOSITIONS = _words("de en du pour")
SHORT_MONTHS = _words("""
    jan mar jun jul sep mär mrz okt dez janv févr fév avr juil ene abr ago dic gen mag giu lug ott mrt fev
""")
# English words too, so they are months only between a day and a year.
SHORT_MONTHS_IN_FULL_DATES = _words("set out")
WEEKDAYS = _words("""
    monday tuesday wednesday thursday friday saturday sunday tues thurs
    montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche
    lunes martes miércoles jueves viernes sábado domingo
    lunedì martedì mercoledì giovedì venerdì sabato domenica
    maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
""")
PORTUGUESE_WEEKDAYS = _words("segunda terça quarta quinta sexta")  # with "-feira"
ENGLISH_SHORT_WEEKDAYS = _words("mon tue wed thu thur fri sat sun")
# Many are words too, so they need a full stop or a comma.
SHORT_WEEKDAYS = _words("""
    mo di mi do fr sa so lun mar mer jeu ven sam dim mié jue vie sáb dom gio ma wo vr za zo seg ter qua qui
    sex
""")
UNTIL = _words("- – & and to through thru bis und au et al y e tot en a")
WEEKS = _words("week kw woche kalenderwoche semaine semana settimana")
QUARTERS = _words("quarter qtr quartal trimestre kwartaal")
FIRST_TO_FOURTH = _words("""
    first second third fourth erstes zweites drittes viertes premier deuxième troisième quatrième primer
    segundo tercer cuarto primo secondo terzo quarto eerste tweede derde vierde primeiro terceiro
""")
SEASONS = _words("""
    spring summer fall autumn winter frühling frühjahr sommer herbst printemps été automne hiver primavera
    verano otoño invierno estate autunno inverno lente voorjaar zomer herfst najaar verão outono
""") - {"estate"}  # "real estate 2024"
CURRENCIES = _words("""
    € $ £ eur usd euro euros dollar dollars cent cents franken francs centimes dólar dólares pesos céntimos
    centavos dollari franchi centesimi reais cêntimos
""")
MILLIONS = _words("""
    million billion millionen milliarden mio mrd millions milliard milliards millón millones milione milioni
    miliardi mln miljoen miljard milhão milhões
""")
ID_NOUNS = _words("""
    order ticket invoice case issue bug request ref reference id tracking shipment booking confirmation deal
        receipt no nr
    bestellung rechnung auftrag sendung buchung vorgang anfrage beleg referenz
    commande facture colis réservation dossier demande reçu référence numéro
    pedido factura envío reserva caso solicitud recibo referencia número nº
    ordine fattura spedizione prenotazione pratica richiesta ricevuta riferimento
    bestelling factuur zending boeking reservering aanvraag referentie
    encomenda fatura chamado protocolo solicitação
    番号 订单 订单号
""")
STREETS = _words("street st avenue ave road rd boulevard blvd lane")
TITLES = _words("mr mrs dr prof professor herr herrn frau mme sra dott dhr mevr")

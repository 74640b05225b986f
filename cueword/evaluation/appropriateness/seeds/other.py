DIALOGUES = """
Der Zug hatte schon wieder Verspätung.|Bist du trotzdem pünktlich angekommen?|Nein, die Sitzung war schon vorbei.
Was kochst du heute Abend?|Nudeln mit Pilzen, mehr habe ich nicht im Haus.|Ich bringe einen Salat mit.
Ich habe seit gestern Zahnschmerzen.|Dann geh lieber gleich zum Arzt.|Der hat erst am Freitag einen Termin frei.
J'ai enfin trouvé un appartement.|Super, dans quel quartier ?|Près de la gare, au cinquième étage.
Tu as vu le match hier soir ?|Oui, le gardien a été incroyable.|Dommage qu'on ait perdu quand même.
Combien coûtent ces tomates ?|Trois euros le kilo, madame.|Alors j'en prends deux kilos.
Mi perro se escapó esta mañana.|¿Ya preguntaste a los vecinos?|Sí, estaba durmiendo en su jardín.
¿Adónde vas de vacaciones?|A la playa con mis primos.|No olvides la crema solar.
Mañana tengo examen de química.|¿Quieres que estudiemos juntos?|Vale, nos vemos en la biblioteca.
Ho perso le chiavi di casa.|Hai guardato in macchina?|Erano sotto il sedile, che fortuna.
Comecei a aprender violão.|Já consegue tocar alguma música?|Só uma, e os dedos doem muito.
Сегодня весь день идёт снег.|Пойдём кататься на лыжах?|Давай завтра, я ещё на работе.
Я купил новый телефон.|А что случилось со старым?|Уронил его в ванну.
Что подарить маме на день рождения?|Может быть, билеты в театр?|Точно, она обожает балет.
昨日から熱があるんだ。|病院には行ったの？|午後に予約を入れたよ。
駅前に新しいラーメン屋ができたよ。|じゃあ今夜食べに行こう。|混むから早めに出ようね。
週末は何をしていましたか。|家族と山に登りました。|紅葉がきれいだったでしょう。
오늘 면접 보고 왔어.|결과는 언제 나와?|다음 주 월요일에 연락 준대.
점심 뭐 먹을까?|비 오니까 칼국수 어때?|좋아, 회사 앞 식당으로 가자.
أين قضيت العطلة؟|زرت جدتي في القرية.|كيف حال صحتها الآن؟
आज बहुत गर्मी है।|चलो कुल्फी खाने चलते हैं।|शाम को चलेंगे, अभी धूप तेज़ है।
Yarın sabah uçağım var.|Seni havaalanına bırakayım mı?|Çok iyi olur, altıda çıkmam lazım.
Saya baru pindah ke Bandung.|Sudah dapat tempat tinggal?|Sudah, dekat kampus.
Tôi vừa mua một chiếc xe đạp.|Bạn định đạp xe đi làm à?|Ừ, công ty chỉ cách nhà hai cây số.
"""

STOCK = """
ja|ich weiß nicht|ich auch|keine Ahnung|das stimmt|oui|je ne sais pas|moi aussi|d'accord|c'est vrai|sí|no lo sé
yo también|qué bien|jajaja|non lo so|anch'io|va bene|não sei|eu também|да|я не знаю|я тоже|понятно|хорошо|はい
そうですね|わかりません|私もです|なるほど|네|몰라요|나도|그렇구나|نعم|لا أعرف|हाँ|पता नहीं|evet|bilmiyorum
tidak tahu|saya juga|tôi không biết|vâng
"""

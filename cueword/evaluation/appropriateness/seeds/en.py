DIALOGUES = """
The train broke down again and I was late for work.|Did your boss say anything?|No, she was on the same train.
I finally handed in my thesis!|Congratulations! When is the defence?|In March, so I can rest for a few weeks.
Do you have this jacket in a larger size?|We do, but only in black.|Black is fine. Where can I try it on?
My cat knocked a vase off the shelf.|Oh no, did she get hurt?|Not at all, she went straight back to sleep.
I haven't slept well for three nights.|Maybe you should stop drinking coffee after lunch.|But I need it to work.
Did you watch the game last night?|Yes, I can't believe they missed that penalty.|The keeper was brilliant, though.
I'd like a ticket to Boston, please.|One way or round trip?|Round trip. I'm coming back on Sunday.
What do you do for a living?|I'm a nurse at the children's hospital.|That must be tiring. Do you work nights?
Are you ready to order?|I'll have the chicken soup and a small salad.|Would you like anything to drink with that?
My landlord is raising the rent again.|Have you thought about moving?|Everything near my office costs even more.
I have a sore throat and a fever.|How long have you been feeling this way?|Since Monday morning.
Where did you take this picture?|In Norway, last summer.|It's beautiful. I've always wanted to see the fjords.
I failed my driving test.|What went wrong?|I hit the curb while I was parking.
Any plans for the weekend?|I'm going hiking with my brother if it doesn't rain.|Take a coat, it gets cold up there.
Excuse me, how do I get to the library?|Go two blocks and turn left at the bank.|Is it close enough to walk?
I tried calling you all afternoon.|Sorry, I dropped my phone in the sink.|You should put it in a bag of rice.
We broke up last week.|I'm so sorry. Do you want to talk about it?|Not yet, but dinner would be nice.
What kind of music do you like?|Mostly jazz, my dad played the trumpet.|Cool, do you play an instrument too?
The meeting has been moved to eight.|Should I bring the sales figures?|Yes, the manager will ask for them.
How much is this lamp?|Forty dollars.|That's too expensive. Would you take thirty?
I baked my first cake today.|How did it turn out?|Burnt on the outside and raw in the middle.
I just ran five miles.|Wow, are you training for a race?|A half marathon in October.
I'm getting married next month.|That's wonderful news! Who's the lucky man?|A doctor I met in college.
My computer crashed before I saved the report.|Check whether there's a backup.|I found one, but it's a week old.
Is that movie worth seeing?|The acting is good but the story drags.|Then I'll wait until it's on TV.
I got the job!|I knew you would. Let's go out and celebrate.|Okay, the pizza is on me.
I'm afraid I lost the book you lent me.|Don't worry, I had already finished it.|Let me buy you a new copy anyway.
Good evening, I have a reservation for two nights.|May I see your passport, sir?|Here you are. Is breakfast included?
Do you have any pets?|Two dogs and a very old turtle.|I wish I could have a dog, but I'm allergic.
It's so hot today.|Let's go for a swim.|The pool will be packed by now.
Why do you want to leave your current company?|There's no chance of promotion there.|What salary do you expect?
May I speak to the manager?|He's out at lunch. Can I take a message?|Please ask him to call me back before five.
My son won't do his homework.|Have you talked to his teacher?|She says he's bored in class.
I'd like to open a savings account.|Certainly. Please fill out this form.|What's the interest rate?
Where are you from?|I grew up on a farm in Ohio.|I'm a city girl, I've never even seen a cow.
Can you help me move on Saturday?|Sure, what time should I come over?|Around nine, and bring your truck.
You look tired.|The baby kept us up all night.|Go home early, I'll cover for you.
I locked my keys in the car.|Don't you have a spare?|It's in the glove box.
"""

STOCK = """
ok|okay|yes|no|sure|yeah|lol|haha|wow|oh|hmm|cool|nice|great|really?|why?|what?|maybe|thanks|thank you|me too|i see
i don't know|i'm not sure|i have no idea|i think so|i don't think so|i agree|i know|you're right|that's true|all right
that's great|that's cool|that's nice|that's interesting|that's good to hear|sounds good|that's a good idea|of course
what do you mean?|i don't understand|i'm sorry|oh, i see|yes, it is|yes, i do|i like it|it depends|tell me more|whatever
i don't know what you're talking about|i'm not sure what you mean|that's a good question|i don't know what to say
that sounds very interesting, tell me more about it|well, everyone has their own opinion|thank you for sharing that
"""

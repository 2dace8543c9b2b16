K = dict(a=1.0, b=0.6, cnum=0.6, ccat=1.0, length=1.0, floor=0.0005, smooth=3.0, sample=4096, top=3, quant=24, sig=10.0,
 visits=8, digit=1.0, polish=1, extra=0, replace=1, gate=2.0, children=1.0, sweeps=1, rule=0.0, wide=1)

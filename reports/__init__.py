FORMATS = ("txt",)


def render(log, format_, color=False):
    return "".join(f"{remark}\n" for remark in log.remarks)

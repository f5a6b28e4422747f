def doubt(*a):
    return ""
